//! Every checkpoint layout gives the states of the same weights in one safetensors file.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Tensor, safetensors};
use polyseme_probe::{NeuralModel, Result};
use serde_json::json;

use crate::assert_fails;
use crate::neural::{FRENCH, extract_sentence_states, open_tiny_model};
use crate::tiny_models::{write_marian, write_t5};

type StateDict = HashMap<String, Tensor>;

/// Opens a tiny model whose weights `save_weights` has stored instead of `model.safetensors`.
fn open_converted_model(
    write_model: fn(&Path),
    save_weights: impl Fn(&Path, StateDict),
) -> Result<NeuralModel> {
    let convert_model = |directory: &Path| {
        write_model(directory);
        let path = directory.join("model.safetensors");
        let tensors = safetensors::load(&path, &Device::Cpu).unwrap();
        fs::remove_file(path).unwrap();
        save_weights(directory, tensors);
    };
    open_tiny_model(convert_model, FRENCH)
}

fn assert_states_are_unchanged(save_weights: impl Fn(&Path, StateDict)) {
    for write_model in [write_marian, write_t5] {
        let expected = extract_sentence_states(&open_tiny_model(write_model, FRENCH).unwrap());
        let model = open_converted_model(write_model, &save_weights).unwrap();
        assert_eq!(extract_sentence_states(&model), expected);
    }
}

fn pickle_string(text: &str) -> Vec<u8> {
    [b"X", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
}

fn pickle_integer(value: usize) -> Vec<u8> {
    [b"J", &(value as i32).to_le_bytes()[..]].concat()
}

fn pickle_tuple(values: &[usize]) -> Vec<u8> {
    [b"(", &values.iter().flat_map(|&value| pickle_integer(value)).collect::<Vec<_>>()[..], b"t"]
        .concat()
}

/// The format of `torch.save` before PyTorch 1.6. Each tensor is a transposed view that starts at
/// offset 1 of its own storage. `extra_entry` is the pickle of one more key and value.
fn serialize_legacy_torch(tensors: &StateDict, extra_entry: &[u8]) -> Vec<u8> {
    let mut state_dict = [b"\x80\x02ccollections\nOrderedDict\n)R(", extra_entry].concat();
    let (mut storage_keys, mut storages) = (b"\x80\x02](".to_vec(), Vec::new());
    for (name, tensor) in tensors {
        let (stored, strides) = match *tensor.dims() {
            [row_count, _] => (tensor.t().unwrap(), vec![1, row_count]),
            _ => (tensor.clone(), vec![1]),
        };
        let values = [vec![f32::NAN], stored.flatten_all().unwrap().to_vec1().unwrap()].concat();
        let entry = [
            &pickle_string(name)[..],
            b"ctorch._utils\n_rebuild_tensor_v2\n((",
            &pickle_string("storage"),
            b"ctorch\nFloatStorage\n",
            &pickle_string(name),
            &pickle_string("cpu"),
            &pickle_integer(values.len()),
            b"NtQ",
            &pickle_integer(1),
            &pickle_tuple(tensor.dims()),
            &pickle_tuple(&strides),
            b"\x89}tR",
        ];
        state_dict.extend(entry.concat());
        storage_keys.extend(pickle_string(name));
        storages.extend((values.len() as u64).to_le_bytes());
        storages.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    let header = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03.\x80\x02}.";
    [&header[..], &state_dict, b"u.", &storage_keys, b"e.", &storages].concat()
}

#[test]
fn a_legacy_torch_file_is_read() {
    assert_states_are_unchanged(|directory, tensors| {
        let bytes = serialize_legacy_torch(&tensors, b"");
        fs::write(directory.join("pytorch_model.bin"), bytes).unwrap();
    });
}

#[test]
fn a_call_in_a_pickle_is_ignored() {
    let scratch_directory = tempfile::tempdir().unwrap();
    let marker_path = scratch_directory.path().join("created");
    let argument = pickle_string(marker_path.to_str().unwrap());
    let entry = [&pickle_string("hook")[..], b"cos\nmkdir\n", &argument, b"\x85R"].concat();
    assert_states_are_unchanged(|directory, tensors| {
        let bytes = serialize_legacy_torch(&tensors, &entry);
        fs::write(directory.join("pytorch_model.bin"), bytes).unwrap();
    });
    assert!(!marker_path.exists());
}

#[test]
fn a_truncated_legacy_torch_file_is_rejected() {
    for percentage in [1, 10, 50, 99] {
        let result = open_converted_model(write_t5, |directory, tensors| {
            let bytes = serialize_legacy_torch(&tensors, b"");
            let prefix = &bytes[..bytes.len() * percentage / 100];
            fs::write(directory.join("pytorch_model.bin"), prefix).unwrap();
        });
        assert_fails(result, "pytorch_model.bin: cannot read the weights");
    }
}

#[test]
fn shards_are_read_through_their_index() {
    assert_states_are_unchanged(|directory, tensors| {
        let (mut shards, mut weight_map) = (HashMap::<_, StateDict>::new(), HashMap::new());
        for (index, (name, tensor)) in tensors.into_iter().enumerate() {
            let file_name = format!("model-0000{}-of-00003.safetensors", index % 3 + 1);
            weight_map.insert(name.clone(), file_name.clone());
            shards.entry(file_name).or_default().insert(name, tensor);
        }
        for (file_name, shard) in shards {
            safetensors::save(&shard, directory.join(file_name)).unwrap();
        }
        let index = json!({"metadata": {}, "weight_map": weight_map}).to_string();
        fs::write(directory.join("model.safetensors.index.json"), index).unwrap();
    });
}

#[test]
fn a_missing_or_external_shard_is_rejected() {
    for (file_name, expected) in [("a.bin", "has no a.bin"), ("../a.bin", "invalid shard name")] {
        let result = open_converted_model(write_t5, |directory, _| {
            let index = json!({"weight_map": {"shared.weight": file_name}}).to_string();
            fs::write(directory.join("pytorch_model.bin.index.json"), index).unwrap();
        });
        assert_fails(result, expected);
    }
}

#[test]
fn the_embedding_may_be_stored_only_under_the_decoder() {
    assert_states_are_unchanged(|directory, tensors| {
        let tensors: StateDict = tensors
            .into_iter()
            .map(|(name, tensor)| (name.replace("shared", "decoder.embed_tokens"), tensor))
            .collect();
        safetensors::save(&tensors, directory.join("model.safetensors")).unwrap();
    });
}
