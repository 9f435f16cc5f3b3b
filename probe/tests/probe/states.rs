use std::collections::HashMap;
use std::fs;

use candle_core::{DType, Device, Tensor, safetensors};
use polyseme_probe::{Matrix, ProbeOutput, States};
use polyseme_storage::OverwritePolicy;

use crate::analysis::generate_values;
use crate::assert_fails;

fn create_array(shape: &[usize]) -> Tensor {
    Tensor::from_vec(generate_values(shape.iter().product(), 0), shape, &Device::Cpu).unwrap()
}

#[test]
fn saved_states_round_trip_and_stay_inside_the_output_directory() {
    let directory = tempfile::tempdir().unwrap();
    let states = States::from_layers([0, 50].map(|seed| Matrix::new(generate_values(12, seed), 4)));
    let policy = OverwritePolicy::default();
    ProbeOutput::lock(directory.path(), policy).unwrap().save_states("../../a/b", &states).unwrap();
    assert_eq!(States::read(&directory.path().join("states/a-b.npy"), 3).unwrap(), states);
}

#[test]
fn an_export_never_replaces_an_input() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("translations/t5.txt");
    let save = |policy, line: &str| {
        ProbeOutput::lock(directory.path(), policy)?.save_translations("t5", &[line.into()])
    };
    save(OverwritePolicy::default(), "first").unwrap();
    save(OverwritePolicy::default(), "second").unwrap();
    let policy = OverwritePolicy::default().with_inputs([&path]);
    assert_fails(save(policy, "third"), "both an input and an output");
    assert_eq!(fs::read_to_string(&path).unwrap(), "second\n");
}

#[test]
fn safetensors_layers_come_in_numeric_order_from_any_float_type() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let layers = [("layer10", DType::F16), ("layer9", DType::F64), ("layer0", DType::BF16)];
    let layers = layers.map(|(name, dtype)| (name, create_array(&[3, 2]).to_dtype(dtype).unwrap()));
    safetensors::save(&HashMap::from(layers), file.path()).unwrap();
    let layers = States::read(file.path(), 3).unwrap().layers;
    assert_eq!(
        Vec::from_iter(layers.iter().map(|layer| &layer.name)),
        ["layer0", "layer9", "layer10"]
    );
    assert_eq!(layers[1].states.values(), generate_values(6, 0));
}

/// A `.npy` file whose values are 0 to 5.
fn create_npy(fortran_order: &str, shape: &str) -> Vec<u8> {
    let header =
        format!("{{'descr': '<f4', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    let values = Vec::from_iter((0..6u8).flat_map(|value| f32::from(value).to_le_bytes()));
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &values].concat()
}

#[test]
fn fortran_order_arrays_are_transposed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), create_npy("True", "(3, 2)")).unwrap();
    assert_eq!(States::read(file.path(), 3).unwrap().layers[0].states.row(1), [1.0, 4.0]);
}

#[test]
fn big_endian_arrays_are_byte_swapped() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (dtype, data) in [
        (">f2", vec![0x3e, 0x00, 0xc0, 0x00]),
        (">f4", [1.5f32, -2.0].map(f32::to_be_bytes).concat()),
        (">f8", [1.5f64, -2.0].map(f64::to_be_bytes).concat()),
    ] {
        let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': (1, 2), }}\n");
        let prefix = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..]].concat();
        fs::write(file.path(), [&prefix, header.as_bytes(), &data].concat()).unwrap();
        assert_eq!(States::read(file.path(), 1).unwrap().layers[0].states.values(), [1.5, -2.0]);
    }
}

#[test]
fn invalid_states_are_rejected() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |array: Tensor| {
        array.write_npy(file.path()).unwrap();
        States::read(file.path(), 3)
    };
    assert_fails(read(create_array(&[4, 2])), "shape [4, 2], but there are 3 labelled examples");
    assert_fails(read(create_array(&[3])), "shape [3]");
    assert_fails(read(create_array(&[3, 0])), "not 0");
    assert_fails(read(create_array(&[0, 3, 2])), "no layers");
    assert_fails(read(create_array(&[3, 2]).to_dtype(DType::I64).unwrap()), "integers");
    assert_fails(read(create_array(&[3, 2]).sqrt().unwrap()), "row 0 (from 0) holds NaN");

    for (bytes, expected) in [
        (create_npy("False", "(3, 99999999999999)"), "shorter than its header"),
        (create_npy("False", "(3, 4611686018427387904)"), "shorter than its header"),
        (create_npy("False", &format!("(3, {})", "7".repeat(40))), "invalid .npy header"),
        (create_npy("False", &"7".repeat(18)), "invalid .npy header"),
        (b"0.1 0.2".into(), "not a complete"),
    ] {
        fs::write(file.path(), bytes).unwrap();
        assert_fails(States::read(file.path(), 3), expected);
    }
}
