//! The trainable parameters: initialization, quantization and serialization.

use polyseme_storage::Result;
use polyseme_storage::model_file::{ModelFile, ModelFileWriter};

use super::config::{INPUT_EMBEDDINGS, NetworkConfig, PROJECTION, get_lstm_range};
use crate::layers::dense::DenseWeights;
use crate::layers::embedding::EmbeddingTable;
use crate::layers::lstm;
use crate::math::Matrix;

/// Matrix `index` is stored in the section `{prefix}.{index}`.
const DENSE_PREFIX: &str = "dense";
const EMBEDDING_PREFIX: &str = "table";

pub struct Parameters {
    pub config: NetworkConfig,
    /// Matrices with dense gradients, in the order of `NetworkConfig::dense_shapes`.
    pub dense: Vec<DenseWeights>,
    /// Tables with sparse gradients, in the order of `NetworkConfig::embedding_shapes`.
    pub embeddings: Vec<EmbeddingTable>,
}

impl Parameters {
    /// Random weights and input embeddings; zero biases and head embeddings.
    pub fn initialize(config: NetworkConfig, rng: &mut fastrand::Rng) -> Self {
        assert_eq!(config.validate(), Ok(()));
        let zeros = |(row_count, column_count)| Matrix::zeros(row_count, column_count);
        let mut dense: Vec<_> = config.dense_shapes().map(zeros).collect();
        let mut embeddings: Vec<_> = config.embedding_shapes().map(zeros).collect();
        dense[PROJECTION].fill_uniform((3.0 / config.state_width() as f32).sqrt(), rng);
        for direction in 0..2 {
            lstm::initialize_parameters(&mut dense[get_lstm_range(direction)], rng);
        }
        embeddings[INPUT_EMBEDDINGS].fill_uniform(0.1, rng);
        Self {
            config,
            dense: dense.into_iter().map(DenseWeights::new).collect(),
            embeddings: embeddings.into_iter().map(EmbeddingTable::Exact).collect(),
        }
    }

    pub fn quantize(&mut self) {
        self.dense.iter_mut().for_each(DenseWeights::pack);
        self.embeddings.iter_mut().for_each(EmbeddingTable::quantize);
    }

    pub fn is_quantized(&self) -> bool {
        matches!(self.embeddings[INPUT_EMBEDDINGS], EmbeddingTable::Quantized(_))
    }

    /// The dense matrices are small, and always stored exactly.
    pub fn write(&self, writer: &mut ModelFileWriter) -> Result<()> {
        for (index, weights) in self.dense.iter().enumerate() {
            weights.matrix.write(writer, &format!("{DENSE_PREFIX}.{index}"))?;
        }
        for (index, table) in self.embeddings.iter().enumerate() {
            table.write(writer, &format!("{EMBEDDING_PREFIX}.{index}"))?;
        }
        Ok(())
    }

    pub fn read(model_file: &ModelFile, config: NetworkConfig, is_quantized: bool) -> Result<Self> {
        config.validate().map_err(|message| model_file.corrupted(message))?;
        let read_dense = |(index, shape)| {
            Matrix::read(model_file, &format!("{DENSE_PREFIX}.{index}"), shape)
                .map(DenseWeights::new)
        };
        let read_table = |(index, shape)| {
            EmbeddingTable::read(
                model_file,
                &format!("{EMBEDDING_PREFIX}.{index}"),
                shape,
                is_quantized,
            )
        };
        let dense = config.dense_shapes().enumerate().map(read_dense).collect::<Result<_>>()?;
        let embeddings =
            config.embedding_shapes().enumerate().map(read_table).collect::<Result<_>>()?;
        let mut parameters = Self { config, dense, embeddings };
        if is_quantized {
            parameters.quantize();
        }
        Ok(parameters)
    }
}
