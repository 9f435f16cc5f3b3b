//! A model's named tensors, loaded on demand.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};

use candle_core::pickle::PthTensors;
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use memmap2::Mmap;
use serde::Deserialize;

use super::files::ModelFiles;
use super::hub::is_plain_file_name;
use super::json::read_json;
use super::legacy_torch::{self, LegacyTorchFile};
use crate::{Error, Result};

/// In transformers' order of preference.
const FILE_NAMES: [&str; 4] = [
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
];

pub struct Weights {
    /// The only weight file, or the index of the shards.
    path: PathBuf,
    shards: Vec<WeightFile>,
}

#[derive(Deserialize)]
struct ShardIndex {
    /// The file name of each tensor.
    weight_map: HashMap<String, String>,
}

enum WeightFile {
    Safetensors(MmapedSafetensors),
    Torch(PthTensors),
    LegacyTorch(LegacyTorchFile),
}

impl WeightFile {
    fn open(path: &Path) -> Result<Self> {
        // SAFETY: both mappings are only read, and tensors are copied out of them. Downloads arrive
        // by rename, so this program never modifies a mapped file.
        let open_file = || {
            if path.extension().is_some_and(|extension| extension == "safetensors") {
                return unsafe { MmapedSafetensors::new(path) }.map(Self::Safetensors);
            }
            let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
            if bytes.starts_with(legacy_torch::MAGIC) {
                LegacyTorchFile::parse(bytes).map(Self::LegacyTorch)
            } else {
                PthTensors::new(path, None).map(Self::Torch)
            }
        };
        open_file().map_err(|cause| {
            let remedy = "save the model again with transformers' save_pretrained";
            Error::file(path, format!("cannot read the weights ({cause}); {remedy}"))
        })
    }

    fn load_tensor(&self, name: &str) -> candle_core::Result<Option<Tensor>> {
        match self {
            Self::Safetensors(file) if file.get(name).is_err() => Ok(None),
            Self::Safetensors(file) => file.load(name, &Device::Cpu).map(Some),
            Self::Torch(file) => file.get(name),
            Self::LegacyTorch(file) => file.load_tensor(name),
        }
    }
}

impl Weights {
    pub fn open(files: &ModelFiles) -> Result<Self> {
        let path = files.find_file(&FILE_NAMES)?;
        if path.extension().is_none_or(|extension| extension != "json") {
            return Ok(Self { shards: vec![WeightFile::open(&path)?], path });
        }
        let index: ShardIndex = read_json(&path)?;
        let mut shards = Vec::new();
        for file_name in BTreeSet::from_iter(index.weight_map.values()) {
            if !is_plain_file_name(file_name) {
                return Err(Error::file(&path, format!("invalid shard name {file_name:?}")));
            }
            shards.push(WeightFile::open(&files.find_file(&[file_name])?)?);
        }
        Ok(Self { path, shards })
    }

    /// Also finds `name` without its `model.` prefix, which T5 and headless models do not have.
    pub fn load_optional(&self, name: &str) -> Result<Option<Tensor>> {
        let tensor = [name].into_iter().chain(name.strip_prefix("model.")).find_map(|name| {
            self.shards.iter().find_map(|shard| shard.load_tensor(name).transpose())
        });
        match tensor.transpose().map_err(|cause| self.create_error(cause))? {
            Some(tensor) if tensor.elem_count() == 0 => {
                Err(self.create_error(format!("tensor {name} is empty")))
            }
            tensor => Ok(tensor.map(|tensor| tensor.to_dtype(DType::F32)).transpose()?),
        }
    }

    /// Loads the first of `names` that exists. Tied weights are saved under only one of their
    /// names.
    pub fn load_first(&self, names: &[&str]) -> Result<Tensor> {
        for name in names {
            if let Some(tensor) = self.load_optional(name)? {
                return Ok(tensor);
            }
        }
        Err(self
            .create_error(format!("tensor {} is missing, but config.json requires it", names[0])))
    }

    pub fn create_error(&self, message: impl ToString) -> Error {
        Error::file(&self.path, message)
    }
}
