//! Fills in the placeholders that `tests/keys/README.md` lists.

use fastrand::Rng;

use crate::support::server::Engine;

/// Pieces that collations fold, expand, pad or ignore, and that quoting must survive.
const LETTERS: [&str; 30] = [
    "a", "a", "A", "á", "ä", "ae", "b", "B", "ch", "ß", "ss", "e\u{301}", "é", "ı", "I", "ア", "ｱ",
    "😀", "😁", "1", "-", "%", "''", "\\", " ", " ", "\t", "\n", "\u{ad}", "\u{200b}",
];

pub struct Random<'c> {
    pub rng: Rng,
    engine: Engine,
    collations: &'c [String],
}

impl<'c> Random<'c> {
    pub fn new(seed: u64, engine: Engine, collations: &'c [String]) -> Self {
        Self { rng: Rng::with_seed(seed), engine, collations }
    }

    pub fn one_of(&mut self, forms: &[&str]) -> String {
        let form = self.rng.choice(forms).unwrap();
        self.fill(form)
    }

    pub fn fill(&mut self, form: &str) -> String {
        let Some((before, rest)) = form.split_once('<') else { return form.into() };
        let (placeholder, rest) = rest.split_once('>').unwrap();
        format!("{before}{}{}", self.value(placeholder), self.fill(rest))
    }

    fn value(&mut self, placeholder: &str) -> String {
        match placeholder {
            "collation" => self.rng.choice(self.collations).unwrap().clone(),
            "digits" => self.several(1, 9, |it| it.rng.digit(10).into()),
            "hex" => self.several(0, 3, |it| it.one_of(&["00", "20", "61", "7f", "a4", "ff"])),
            "text" => self.several(0, 3, Self::letter),
            "float" => self.one_of(&["<-9..9>.<digits>e<-37..37>", "1.<digits><digits>e<-1..1>"]),
            "uuid" => self.fill(
                "<10000000..99999999>-ab<10..99>-<1..7>cde-<8..9>f<10..99>-<10..99>0000000000",
            ),
            "date" => {
                let (year, month, day) =
                    (self.number(2, 9998), self.number(1, 12), self.number(1, 28));
                format!("{year:04}-{month:02}-{day:02}")
            }
            "clock" => {
                let [hour, minute, second, micros] =
                    [23, 59, 59, 999_999].map(|most| self.number(0, most));
                format!("{hour:02}:{minute:02}:{second:02}.{micros:06}")
            }
            range => {
                let (least, most) = range.split_once("..").unwrap();
                self.number(least.parse().unwrap(), most.parse().unwrap()).to_string()
            }
        }
    }

    fn number(&mut self, least: i128, most: i128) -> i128 {
        match self.rng.u8(..6) {
            0 => most.min(least + self.rng.i128(0..3)),
            1 => least.max(most - self.rng.i128(0..3)),
            _ => self.rng.i128(least..=most),
        }
    }

    fn letter(&mut self) -> String {
        let is_nul = self.engine == Engine::Mysql && self.rng.u8(..20) == 0;
        if is_nul { "\0".into() } else { self.one_of(&LETTERS) }
    }

    fn several(&mut self, least: u8, most: u8, piece: fn(&mut Self) -> String) -> String {
        (0..self.rng.u8(least..=most)).map(|_| piece(self)).collect()
    }
}
