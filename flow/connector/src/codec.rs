//! Framing: JSON by lines, protobuf behind a four-byte little-endian length.

use std::io::{self, BufRead, Read, Write};
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use discovery_core::settings::read_line;
use prost::Message;
use prost::bytes::Bytes;
use prost::encoding::{WireType, encode_key, encode_varint};

use crate::messages::{Request, Response};
use crate::request_limits::{self, INVALID_PROTOBUF};

/// Small enough that the last byte of a length is below any byte that JSON text can hold.
const MAX_REQUEST_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Json,
    Protobuf,
}

impl FromStr for Codec {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        match name {
            "json" => Ok(Self::Json),
            "proto" => Ok(Self::Protobuf),
            _ => bail!("{name:?} is not a codec; use json or proto"),
        }
    }
}

impl Codec {
    /// Recognises the codec, and returns the input with nothing taken from it.
    pub(crate) fn detect(mut input: impl BufRead) -> io::Result<(Self, impl BufRead)> {
        // The first byte cannot tell: a length of 123 starts with `{`.
        let mut head = Vec::new();
        input.by_ref().take(4).read_to_end(&mut head)?;
        let is_text = |byte: &u8| *byte >= b'\t';
        let codec = if head.iter().all(is_text) { Self::Json } else { Self::Protobuf };
        Ok((codec, io::Cursor::new(head).chain(input)))
    }

    /// The next request, or `None` at the end of the input.
    pub(crate) fn read(self, input: &mut impl BufRead) -> anyhow::Result<Option<Request>> {
        match self {
            Self::Json => read_json(input),
            Self::Protobuf => read_protobuf(input),
        }
    }

    pub(crate) fn write(self, output: &mut impl Write, response: &Response) -> anyhow::Result<()> {
        match self {
            Self::Json => writeln!(output, "{}", serde_json::to_string(response)?)?,
            Self::Protobuf => write_frame(output, &[&response.encode_to_vec()])?,
        }
        Ok(())
    }

    /// Writes a `captured` response, without copying or parsing the document.
    pub(crate) fn write_document(
        self,
        output: &mut impl Write,
        binding: u32,
        document: &[u8],
    ) -> anyhow::Result<()> {
        const CAPTURED_TAG: u32 = 6;
        const BINDING_TAG: u32 = 1;
        const DOC_TAG: u32 = 2;
        if self == Self::Json {
            write!(output, r#"{{"captured":{{"binding":{binding},"doc":"#)?;
            output.write_all(document)?;
            return Ok(output.write_all(b"}}\n")?);
        }
        let mut fields = Vec::new();
        prost::encoding::uint32::encode(BINDING_TAG, &binding, &mut fields);
        fields.extend(field_header(DOC_TAG, document.len()));
        write_frame(
            output,
            &[&field_header(CAPTURED_TAG, fields.len() + document.len()), &fields, document],
        )
    }
}

/// What comes before the bytes of a protobuf field.
pub(crate) fn field_header(tag: u32, length: usize) -> Vec<u8> {
    let mut header = Vec::new();
    encode_key(tag, WireType::LengthDelimited, &mut header);
    encode_varint(length as u64, &mut header);
    header
}

/// Writes one protobuf message, given in pieces.
pub(crate) fn write_frame(output: &mut impl Write, pieces: &[&[u8]]) -> anyhow::Result<()> {
    let length = u32::try_from(pieces.iter().map(|piece| piece.len()).sum::<usize>())?;
    output.write_all(&length.to_le_bytes())?;
    Ok(pieces.iter().try_for_each(|piece| output.write_all(piece))?)
}

fn read_json(input: &mut impl BufRead) -> anyhow::Result<Option<Request>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line = read_line(input, usize::try_from(MAX_REQUEST_BYTES)? + 1)?;
        if line.is_empty() {
            return Ok(None);
        }
        ensure_within_limit(line.len() as u64)?;
    }
    // Serde's own message could quote a password.
    let malformed = |error: serde_json::Error| {
        let fault = if error.is_data() { "a field of the wrong type" } else { "invalid JSON" };
        anyhow!(
            "the request has {fault} at byte {}; send one JSON object on each line",
            error.column()
        )
    };
    let request = line.trim_ascii_end();
    request_limits::check_json(request).map_err(malformed)??;
    serde_json::from_slice(request).map(Some).map_err(malformed)
}

fn read_protobuf(input: &mut impl BufRead) -> anyhow::Result<Option<Request>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut prefix = [0; 4];
    input.read_exact(&mut prefix).context("the input ends inside a request's length")?;
    let length = u64::from(u32::from_le_bytes(prefix));
    ensure_within_limit(length)?;

    // The buffer grows with what arrives, not with what the prefix promises.
    let mut message = Vec::new();
    let received = input.take(length).read_to_end(&mut message)? as u64;
    ensure!(received == length, "the input ends after {received} of a request's {length} bytes");
    request_limits::check_protobuf(&message)?;
    // From a slice, prost would copy each field twice.
    Request::decode(Bytes::from(message)).map(Some).context(INVALID_PROTOBUF)
}

fn ensure_within_limit(bytes: u64) -> anyhow::Result<()> {
    ensure!(
        bytes <= MAX_REQUEST_BYTES,
        "the request is larger than {} MiB; split its tables between captures, or check that FLOW_RUNTIME_CODEC names the codec that is sent",
        MAX_REQUEST_BYTES >> 20
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::messages::Discover;

    fn frame(config: &[u8]) -> Vec<u8> {
        let request =
            Request { discover: Some(Discover { config: config.to_vec() }), ..Request::default() };
        let mut frame = Vec::new();
        write_frame(&mut frame, &[&request.encode_to_vec()]).unwrap();
        frame
    }

    fn read_first(input: &[u8]) -> anyhow::Result<(Codec, Option<Request>)> {
        let (codec, mut input) = Codec::detect(input)?;
        Ok((codec, codec.read(&mut input)?))
    }

    #[test]
    fn protobuf_is_recognised_at_any_length() {
        for size in 0..400 {
            let config = vec![b' '; size];
            let (codec, request) = read_first(&frame(&config)).unwrap();
            assert_eq!(codec, Codec::Protobuf);
            assert_eq!(request.unwrap().discover.unwrap().config, config);
        }
    }

    #[test]
    fn json_may_have_blank_lines_unknown_fields_and_no_last_newline() {
        let (codec, request) = read_first(
            b"\r\n\t\n{\"discover\":{\"new\":1,\"config\":{\"a\":2}},\"$internal\":\"\"}",
        )
        .unwrap();
        assert_eq!(codec, Codec::Json);
        assert_eq!(request.unwrap().discover.unwrap().config, b"{\"a\":2}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_mangled_request_is_read_or_refused_without_being_quoted(
            is_json: bool,
            edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4),
            length: Index,
        ) {
            let config = r#"{"password":"secret"}"#;
            let mut input = if is_json { format!(r#"{{"discover":{{"config":{config}}}}}"#).into() } else { frame(config.as_bytes()) };
            for (position, byte) in edits {
                *position.get_mut(&mut input) = byte;
            }
            for input in [&input[..], &input[..length.index(input.len())]] {
                if let Err(error) = read_first(input) {
                    let message = format!("{error:#}");
                    prop_assert!(!message.contains("secret"), "{}", message);
                }
            }
        }
    }

    #[test]
    fn a_length_past_the_limit_is_refused_before_anything_is_read() {
        let mut endless = io::BufReader::new([0xFF; 4].chain(io::repeat(0)));
        assert!(Codec::Protobuf.read(&mut endless).err().unwrap().to_string().contains("128 MiB"));
    }

    #[test]
    fn a_cut_frame_is_an_error_and_no_input_is_none() {
        let whole = frame(b"{}");
        assert!((1..whole.len()).all(|length| read_first(&whole[..length]).is_err()));
        assert!(read_first(b"").unwrap().1.is_none());
    }
}
