//! Decompression, and decoding to UTF-8.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Removes a final `.gz`, `.bz2`, `.xz` or `.zst` from `file_name`.
pub fn strip_compression_suffix(file_name: &str) -> &str {
    let suffixes = [".gz", ".bz2", ".xz", ".zst"];
    suffixes.iter().find_map(|suffix| file_name.strip_suffix(suffix)).unwrap_or(file_name)
}

/// Decompresses a stream, strips its byte-order mark and transcodes UTF-16 to UTF-8.
pub fn decode_stream(stream: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut stream = BufReader::new(stream);
    // Parallel compressors and `cat` concatenate streams, so each decoder must be multi-stream.
    let bytes: Box<dyn Read + Send> = match stream.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
            Box::new(bzip2::bufread::MultiBzDecoder::new(stream))
        }
        [0xfd, b'7', ..] => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(stream)),
        [0x28, 0xb5, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(stream)?;
            // Large corpora are often compressed with `--long=31`.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
        // No byte-order mark starts with ASCII, and testing for one would block on a short line.
        [] | [0..0x80, ..] => return Ok(Box::new(stream)),
        _ => Box::new(stream),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}
