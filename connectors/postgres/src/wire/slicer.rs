//! Follows the messages from the server, and cuts large rows into slices.

use bytes::{BufMut, BytesMut};

use super::SLICE_COLUMN;

/// A row that is no longer stays as it is.
const WHOLE_BYTES: usize = 1 << 20;
/// A message starts with its kind and its length, which counts itself but not the kind.
const HEADER_BYTES: usize = 5;
const DATA_ROW: u8 = b'D';
const ROW_DESCRIPTION: u8 = b'T';
/// What a description has after each column's name.
const TYPE_BYTES: usize = 19;
/// The length of a null.
const NULL: [u8; 4] = (-1_i32).to_be_bytes();

#[derive(Default)]
pub(super) struct Slicer {
    /// How many columns the current result has, if its rows may be sliced.
    columns: Option<u16>,
    /// So many of the next bytes go on as they are.
    passing: usize,
    /// So many after those are the rest of a large row.
    slicing: usize,
}

impl Slicer {
    /// For a server that first sends so many bytes which are no message.
    pub fn after(passing: usize) -> Self {
        Self { passing, ..Self::default() }
    }

    /// Takes from the input what the driver is to get next. That is nothing if more input is needed.
    pub fn next(&mut self, input: &mut BytesMut) -> BytesMut {
        self.skim(input);
        match self.columns {
            Some(columns) if self.passing == 0 && self.slicing > 0 && !input.is_empty() => {
                data_row(columns, &take(&mut self.slicing, input))
            }
            _ => take(&mut self.passing, input),
        }
    }

    /// Passes over messages until a large row begins.
    fn skim(&mut self, input: &[u8]) {
        while self.slicing == 0
            && let Some(message) = input.get(self.passing..)
            && let Some(&[kind, a, b, c, d]) = message.first_chunk()
        {
            let length = HEADER_BYTES.max(1 + u32::from_be_bytes([a, b, c, d]) as usize);
            match (kind, message.get(HEADER_BYTES..length)) {
                (DATA_ROW, _) if length > WHOLE_BYTES && self.columns.is_some() => {
                    self.slicing = length;
                    return;
                }
                (ROW_DESCRIPTION, Some(description)) => self.columns = sliceable(description),
                (ROW_DESCRIPTION, None) => return,
                _ => {}
            }
            self.passing += length;
        }
    }
}

/// Takes as much of what is `due` as there is.
fn take(due: &mut usize, input: &mut BytesMut) -> BytesMut {
    let length = input.len().min(*due);
    *due -= length;
    input.split_to(length)
}

fn sliceable(description: &[u8]) -> Option<u16> {
    let (count, columns) = description.split_first_chunk()?;
    let last_name = columns.get(..columns.len().checked_sub(TYPE_BYTES)?)?;
    last_name.ends_with(SLICE_COLUMN.as_bytes()).then(|| u16::from_be_bytes(*count))
}

#[expect(clippy::cast_possible_truncation, reason = "a slice is no longer than one read")]
fn data_row(columns: u16, slice: &[u8]) -> BytesMut {
    let nulls = NULL.repeat(usize::from(columns).saturating_sub(1));
    let length = 4 + 2 + nulls.len() + 4 + slice.len();
    let mut message = BytesMut::with_capacity(1 + length);
    message.put_u8(DATA_ROW);
    message.put_u32(length as u32);
    message.put_u16(columns);
    message.put_slice(&nulls);
    message.put_u32(slice.len() as u32);
    message.put_slice(slice);
    message
}

#[cfg(test)]
mod tests {
    use postgres_protocol::message::backend::Message;

    use super::*;

    fn description(name: &str) -> Vec<u8> {
        let body = [&[0, 1], name.as_bytes(), &[0; TYPE_BYTES]].concat();
        let length = u32::try_from(body.len() + 4).unwrap();
        [&[ROW_DESCRIPTION][..], &length.to_be_bytes(), &body].concat()
    }

    fn output(input: &[u8], read_bytes: usize) -> BytesMut {
        let (mut slicer, mut pending, mut output) =
            (Slicer::default(), BytesMut::new(), BytesMut::new());
        for read in input.chunks(read_bytes) {
            pending.extend_from_slice(read);
            while let next @ [_, ..] = &slicer.next(&mut pending)[..] {
                output.extend_from_slice(next);
            }
        }
        output
    }

    #[test]
    fn only_a_large_row_of_a_willing_result_is_sliced_however_it_arrives() {
        let (small, large) = (data_row(1, b"x"), data_row(1, &vec![DATA_ROW; WHOLE_BYTES]));
        let before =
            [&description("other")[..], &large, &description(SLICE_COLUMN), &small].concat();
        let input = [&before[..], &large, &small].concat();
        for read_bytes in [3, 7, 8192, input.len()] {
            let mut output = output(&input, read_bytes);
            assert!(output.split_to(before.len()) == before);
            assert_eq!(output.split_off(output.len() - small.len()), small);
            let mut joined = Vec::new();
            while let Some(Message::DataRow(row)) = Message::parse(&mut output).unwrap() {
                joined.extend_from_slice(&row.buffer()[NULL.len()..]);
            }
            assert!(output.is_empty() && joined == large, "{read_bytes}");
        }
    }
}
