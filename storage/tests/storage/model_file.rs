use std::path::Path;

use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};

const FORMAT: FileFormat = FileFormat { name: "test file", tag: *b"test    ", version: 2 };

fn write_sample(path: &Path, format: &FileFormat) -> Vec<u8> {
    let mut writer = ModelFileWriter::create(path, format).unwrap();
    writer.write_metadata(&("numbers", 7)).unwrap();
    writer.write_section("numbers", &(0..2000).collect::<Vec<u32>>()).unwrap();
    writer.append(&(2000..3000).collect::<Vec<u32>>()).unwrap();
    writer.finish().unwrap();
    std::fs::read(path).unwrap()
}

fn read_sample(path: &Path) -> Result<((String, i32), Vec<u32>)> {
    let model_file = ModelFile::open(path, &FORMAT)?;
    Ok((
        model_file.read_metadata()?,
        model_file.open_lazy_section::<u32>("numbers")?.get(0..3000)?.to_vec(),
    ))
}

#[test]
fn any_corruption_or_truncation_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    let bytes = write_sample(&path, &FORMAT);
    assert_eq!(read_sample(&path).unwrap(), (("numbers".into(), 7), (0..3000).collect()));
    for offset in (0..bytes.len()).step_by(97).chain(bytes.len() - 80..bytes.len()) {
        let mut corrupted = bytes.clone();
        corrupted[offset] ^= 4;
        for contents in [&corrupted, &bytes[..offset]] {
            std::fs::write(&path, contents).unwrap();
            assert!(read_sample(&path).is_err(), "at byte {offset}");
        }
    }
}

#[test]
fn an_older_version_opens_and_is_reported() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    let versions = [0, 1, 2].map(|version| {
        write_sample(&path, &FileFormat { version, ..FORMAT });
        ModelFile::open(&path, &FORMAT).ok().map(|file| file.version())
    });
    assert_eq!(versions, [None, Some(1), Some(2)]);
}

#[test]
fn the_fingerprint_depends_on_the_order_of_values() {
    let fingerprints = [[1u32, 2], [1, 2], [2, 1]].map(|values| {
        let mut writer = ModelFileWriter::create_temporary(&FORMAT).unwrap();
        writer.write_section("padding", &[0u8; 10_000]).unwrap();
        writer.append(&values).unwrap();
        writer.finish().unwrap().compute_fingerprint()
    });
    assert_eq!(fingerprints[0], fingerprints[1]);
    assert_ne!(fingerprints[0], fingerprints[2]);
}

#[test]
fn a_newer_version_is_rejected_with_an_upgrade_hint() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    write_sample(&path, &FileFormat { version: 3, ..FORMAT });
    assert!(read_sample(&path).unwrap_err().to_string().contains("upgrade Polyseme"));
}
