//! The two ways to spell an interval. Months, days and time stay apart, since their lengths vary.

#[derive(Clone, Copy, Default)]
pub enum Intervals {
    /// ISO 8601, as in `P1Y2M3DT4H5M6.5S`. Each part has its own sign.
    #[default]
    Iso,
    /// As in `14 mon 3 day 04:05:06.500000`. A part that is zero is left out, but not the spaces around it.
    Words,
}

impl Intervals {
    pub(super) fn spell(self, months: i64, days: i64, microseconds: i64) -> String {
        let part =
            |amount, unit| if amount == 0 { String::new() } else { format!("{amount}{unit}") };
        let sign = if microseconds < 0 { "-" } else { "" };
        let (hours, minutes) = (microseconds / 3_600_000_000, microseconds / 60_000_000 % 60);
        let within_minute = (microseconds % 60_000_000).abs();
        let (seconds, fraction) = (within_minute / 1_000_000, within_minute % 1_000_000);
        let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:06}") };
        match self {
            Self::Iso if (months, days, microseconds) == (0, 0, 0) => "PT0S".into(),
            Self::Iso => {
                let seconds = format!("{sign}{seconds}{}S", fraction.trim_end_matches('0'));
                let date = part(months / 12, "Y") + &part(months % 12, "M") + &part(days, "D");
                let time = part(hours, "H") + &part(minutes, "M");
                let time = if within_minute == 0 { time } else { time + &seconds };
                format!("P{date}{}{time}", if time.is_empty() { "" } else { "T" })
            }
            Self::Words => {
                let (hours, minutes) = (hours.abs(), minutes.abs());
                let clock = format!(" {sign}{hours:02}:{minutes:02}:{seconds:02}{fraction}");
                let date = part(months, " mon ") + &part(days, " day");
                if microseconds == 0 { date } else { date + &clock }
            }
        }
    }
}
