//! Reads a state dict in the format that `torch.save` wrote before PyTorch 1.6.
//!
//! The file is five pickles (a magic number, a version, system information, the state dict and the
//! list of storage keys), then each storage as a 64-bit element count and little-endian elements.
//! candle's unpickler only builds a syntax tree, so nothing that a pickle names is ever called.

use std::collections::HashMap;

use candle_core::pickle::{Object, Stack};
use candle_core::{Context, DType, Device, Result, Tensor, bail};
use memmap2::Mmap;

/// The first pickle.
pub const MAGIC: &[u8] = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.";

pub struct LegacyTorchFile {
    bytes: Mmap,
    tensors: HashMap<String, TensorRecord>,
    /// The byte range of each storage, by key.
    storages: HashMap<String, std::ops::Range<usize>>,
}

/// The arguments of `torch._utils._rebuild_tensor_v2`. `offset` and `strides` count elements.
struct TensorRecord {
    storage_class: String,
    storage_key: String,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

impl LegacyTorchFile {
    /// `bytes` starts with [`MAGIC`].
    pub fn parse(bytes: Mmap) -> Result<Self> {
        let mut remaining = &bytes[MAGIC.len()..];
        let mut read_pickle = || {
            let mut stack = Stack::empty();
            stack.read_loop(&mut remaining)?;
            stack.finalize()
        };
        let [_version, _system_information, Object::Dict(entries), Object::List(storage_keys)] =
            [read_pickle()?, read_pickle()?, read_pickle()?, read_pickle()?]
        else {
            bail!("expected a state dict and a list of storage keys")
        };
        let tensors: HashMap<String, TensorRecord> = entries
            .into_iter()
            .filter_map(|(name, value)| Some((name.unicode().ok()?, parse_tensor(&value)?)))
            .collect();
        let storage_classes: HashMap<&String, &String> =
            tensors.values().map(|tensor| (&tensor.storage_key, &tensor.storage_class)).collect();

        let mut storages = HashMap::new();
        for key in storage_keys {
            let key = key.unicode()?;
            let class = storage_classes.get(&key).context("a storage is outside the state dict")?;
            let element_size = get_dtype(class)?.size_in_bytes();
            let (count, data) = remaining.split_first_chunk().context("the file is truncated")?;
            let byte_count = (u64::from_le_bytes(*count) as usize).saturating_mul(element_size);
            remaining = data.get(byte_count..).context("the file is truncated")?;
            storages.insert(key, bytes.len() - data.len()..bytes.len() - remaining.len());
        }
        Ok(Self { bytes, tensors, storages })
    }

    pub fn load_tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let Some(tensor) = self.tensors.get(name) else { return Ok(None) };
        let dtype = get_dtype(&tensor.storage_class)?;
        // Checkpoints converted from TensorFlow or Marian hold transposed views.
        let mut storage_axes = Vec::from_iter(0..tensor.shape.len());
        storage_axes.sort_by_key(|&axis| std::cmp::Reverse(tensor.strides[axis]));
        let mut element_count: usize = 1;
        for &axis in storage_axes.iter().rev() {
            if tensor.shape[axis] > 1 && tensor.strides[axis] != element_count {
                bail!("tensor {name} is not a dense view of its storage")
            }
            element_count = element_count.saturating_mul(tensor.shape[axis]);
        }
        let [start, byte_count] =
            [tensor.offset, element_count].map(|count| count.saturating_mul(dtype.size_in_bytes()));
        let data = self
            .storages
            .get(&tensor.storage_key)
            .and_then(|range| self.bytes[range.clone()].get(start..)?.get(..byte_count));
        let Some(data) = data else { bail!("tensor {name} exceeds its storage") };
        let storage_shape = Vec::from_iter(storage_axes.iter().map(|&axis| tensor.shape[axis]));
        let mut inverse_permutation = Vec::from_iter(0..storage_axes.len());
        inverse_permutation.sort_by_key(|&index| storage_axes[index]);
        let stored = Tensor::from_raw_buffer(data, dtype, &storage_shape, &Device::Cpu)?;
        Ok(Some(stored.permute(inverse_permutation)?.contiguous()?))
    }
}

/// Returns `None` unless `object` describes a tensor or a parameter.
fn parse_tensor(object: &Object) -> Option<TensorRecord> {
    let Object::Reduce { callable, args } = object else { return None };
    let (Object::Class { class_name, .. }, Object::Tuple(arguments)) = (&**callable, &**args)
    else {
        return None;
    };
    match (class_name.as_str(), &arguments[..]) {
        ("_rebuild_parameter", [tensor, ..]) => parse_tensor(tensor),
        ("_rebuild_tensor_v2", [Object::PersistentLoad(storage), offset, shape, strides, ..]) => {
            let Object::Tuple(storage) = &**storage else { return None };
            let [_, Object::Class { class_name, .. }, Object::Unicode(key), ..] = &storage[..]
            else {
                return None;
            };
            let record = TensorRecord {
                storage_class: class_name.clone(),
                storage_key: key.clone(),
                offset: offset.clone().int_or_long().ok()?.try_into().ok()?,
                shape: shape.clone().try_into().ok()?,
                strides: strides.clone().try_into().ok()?,
            };
            (record.shape.len() == record.strides.len()).then_some(record)
        }
        _ => None,
    }
}

fn get_dtype(storage_class: &str) -> Result<DType> {
    Ok(match storage_class {
        "FloatStorage" => DType::F32,
        "DoubleStorage" => DType::F64,
        "HalfStorage" => DType::F16,
        "BFloat16Storage" => DType::BF16,
        "LongStorage" => DType::I64,
        "IntStorage" => DType::I32,
        "ByteStorage" | "BoolStorage" => DType::U8,
        _ => bail!("unsupported storage type {storage_class}"),
    })
}
