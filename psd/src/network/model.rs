//! The network sense model and its file.

use std::path::Path;
use std::sync::Arc;

use polyseme_nn::{Network, NetworkConfig};
use polyseme_storage::Result;
use polyseme_storage::model_file::{FileFormat, ModelFile, ModelFileWriter};
use polyseme_wsd::WordFeatureVocabulary;

use super::base_rates::Event;
use super::example_encoder::ExampleEncoder;
use super::joint::JointEncoder;
use super::target_classes::{MAX_CLASS_COUNT, TargetEmbeddingCounts};
use super::word_tasks::{LabelCount, MAX_FERTILITY, NO_INSERTION, OTHER_LABEL, WordTask};
use crate::table_identity::{TableIdentity, TableSizes};

/// The first version that has [`FLAGS_SECTION`].
const JOINT_VERSION: u32 = 3;
pub const FORMAT: FileFormat =
    FileFormat { name: "sense model", tag: *b"senses  ", version: JOINT_VERSION };
/// Whether the network is quantized, and whether it has a joint model.
const FLAGS_SECTION: &str = "flags";
const TARGET_INDICES_SECTION: &str = "target words";
const SHORTLISTS_SECTION: &str = "lexicon";
const BASE_RATES_SECTION: &str = "base rates";

/// The network for one phrase table, with the vocabularies and priors that encode its input.
pub struct NetworkModel {
    pub(super) table_identity: TableIdentity,
    pub(super) encoder: ExampleEncoder,
    pub(super) network: Network,
}

impl NetworkModel {
    /// Makes the model four times as small and faster, by rounding the network's weights.
    pub fn quantize(mut self) -> Self {
        self.network.quantize();
        self
    }

    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let encoder = &self.encoder;
        let mut writer = ModelFileWriter::create(path, &FORMAT)?;
        writer.write_metadata(&(
            self.table_identity.sizes,
            encoder.target_counts,
            self.network.config(),
        ))?;
        let flags = [self.network.is_quantized(), encoder.joint.is_some()];
        writer.write_section(FLAGS_SECTION, &flags.map(u8::from))?;
        encoder.joint.iter().try_for_each(|joint| joint.write(&mut writer))?;
        encoder.vocabulary.write(&mut writer)?;
        writer.write_section(TARGET_INDICES_SECTION, &encoder.target_indices)?;
        writer.write_section(SHORTLISTS_SECTION, encoder.shortlists.items())?;
        writer.write_section(BASE_RATES_SECTION, &encoder.base_rates)?;
        self.network.write(&mut writer)?;
        self.table_identity.write_fingerprint(&mut writer)?;
        writer.finish().map(drop)
    }

    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&ModelFile::open(path, &FORMAT)?)
    }

    pub(crate) fn read(model_file: &ModelFile) -> Result<Self> {
        let (table_sizes, target_counts, config): (
            TableSizes,
            TargetEmbeddingCounts,
            NetworkConfig,
        ) = model_file.read_metadata()?;
        let table_identity = TableIdentity::read(model_file, table_sizes)?;
        let flags = match model_file.version() {
            ..JOINT_VERSION => Vec::new(),
            _ => model_file.read_section::<u8>(FLAGS_SECTION)?.to_vec(),
        };
        let [is_quantized, has_joint_model] = [0, 1].map(|index| flags.get(index) == Some(&1));
        let joint =
            has_joint_model.then(|| JointEncoder::read(model_file, table_sizes)).transpose()?;
        let entries = model_file.read_section::<LabelCount>(SHORTLISTS_SECTION)?;
        let shortlists = entries.split_inclusive(|entry| entry.label == OTHER_LABEL);
        let encoder = ExampleEncoder {
            vocabulary: WordFeatureVocabulary::read(model_file, config.feature_count)?,
            target_counts,
            target_indices: model_file.read_section(TARGET_INDICES_SECTION)?.to_vec(),
            shortlists: shortlists.map(|shortlist| shortlist.iter().copied()).collect(),
            base_rates: model_file.read_section(BASE_RATES_SECTION)?.to_vec(),
            joint: joint.map(Arc::new),
        };
        let model = Self {
            table_identity,
            encoder,
            network: Network::read(model_file, config, is_quantized)?,
        };
        model.validate().map_err(|message| model_file.corrupted(message))?;
        Ok(model)
    }

    /// Checks that every index that the encoder can produce is within the network's embeddings.
    fn validate(&self) -> Result<(), String> {
        let ExampleEncoder { target_counts, target_indices, shortlists, base_rates, .. } =
            &self.encoder;
        let TableSizes { source_vocabulary_size, target_vocabulary_size, .. } =
            self.table_identity.sizes;
        let shortlist_count = source_vocabulary_size.saturating_mul(WordTask::COUNT);
        for (section, unit, actual, expected) in [
            (BASE_RATES_SECTION, "values", base_rates.len(), Event::BUCKET_COUNT),
            (TARGET_INDICES_SECTION, "words", target_indices.len(), target_vocabulary_size),
            (SHORTLISTS_SECTION, "shortlists", shortlists.len(), shortlist_count),
        ] {
            if actual != expected {
                return Err(format!(
                    "section `{section}` has {actual} {unit}, expected {expected}"
                ));
            }
        }

        let config = self.network.config();
        let widths =
            std::array::from_fn(|index| config.heads.get(index).map_or(0, |head| head.width));
        config
            .check_outputs(&self.encoder.create_head_configs(widths), self.encoder.task_count())?;

        let TargetEmbeddingCounts { class_count, total_count } = *target_counts;
        if class_count > MAX_CLASS_COUNT as u32 {
            return Err(format!("target class_count {class_count} exceeds {MAX_CLASS_COUNT}"));
        }
        if class_count > total_count {
            return Err(format!(
                "target class_count {class_count} exceeds total_count {total_count}"
            ));
        }
        for (id, indices) in target_indices.iter().enumerate() {
            for (name, index, limit) in
                [("class", indices.class, class_count), ("word", indices.word, total_count)]
            {
                if index >= limit {
                    return Err(format!(
                        "section `{TARGET_INDICES_SECTION}`: {name} index {index} of word {id} is outside 0..{limit}"
                    ));
                }
            }
        }
        for (row, shortlist) in shortlists.iter().enumerate() {
            let is_fertility = row / source_vocabulary_size == WordTask::Fertility as usize;
            let limit =
                if is_fertility { MAX_FERTILITY as usize + 1 } else { target_vocabulary_size };
            for &LabelCount { label, .. } in shortlist {
                if !matches!(label, NO_INSERTION | OTHER_LABEL) && label as usize >= limit {
                    return Err(format!(
                        "section `{SHORTLISTS_SECTION}`: label {label} in shortlist {row} is outside 0..{limit}"
                    ));
                }
            }
        }
        Ok(())
    }
}
