use polyseme_storage::Result;
use polyseme_util::vector::{add_scaled, dot};

use super::dataset::{TrainingDataset, fill_batch};
use super::optimizer::Optimizer;
use super::trainer::{TrainingSchedule, train};
use crate::math::{Matrix, add_transposed_panel_matmul};
use crate::model::{
    Batch, DeferredQuery, Encoder, Gradients, HeadConfig, Network, NetworkConfig, Parameters,
    QuerySpan, heads,
};

/// Random sentences over 8 token types. The label of the query on tokens 0 and 1 is the parity of
/// token 3 if `is_learnable`, and otherwise random.
struct ParityDataset {
    examples: Vec<(Vec<u32>, bool)>,
}

impl ParityDataset {
    fn new(sentence_count: usize, is_learnable: bool) -> Self {
        let mut rng = fastrand::Rng::with_seed(7);
        let sample_example = |_| {
            let tokens: Vec<_> = (0..rng.usize(4..8)).map(|_| rng.u32(..8)).collect();
            let label = if is_learnable { tokens[3] % 2 == 1 } else { rng.bool() };
            (tokens, label)
        };
        Self { examples: (0..sentence_count).map(sample_example).collect() }
    }
}

impl TrainingDataset for ParityDataset {
    fn compute_sentence_lengths(&self) -> Vec<usize> {
        self.examples.iter().map(|(tokens, _)| tokens.len()).collect()
    }

    fn add_to_batch(&self, index: usize, batch: &mut Batch) -> Result<()> {
        let (tokens, label) = &self.examples[index];
        batch.add_sentence(tokens.iter().map(|&token| [token]));
        batch.add_query(Some(QuerySpan { head: 0, first: 0, last: 1, type_embedding_index: 0 }));
        batch.add_context(&[1]);
        batch.add_binary_group(0, 1, 0.0, [!*label, *label].map(f32::from));
        Ok(())
    }
}

fn build_batch(dataset: &ParityDataset, indices: &[usize]) -> Result<Batch> {
    fill_batch(Batch::default(), dataset, indices)
}

fn create_config() -> NetworkConfig {
    let heads = vec![HeadConfig { width: 16, embedding_count: 2, uses_last_token: true }];
    NetworkConfig { feature_count: 8, embedding_size: 16, hidden_size: 16, heads, task_count: 1 }
}

fn train_network(dataset: &ParityDataset) -> Network {
    let schedule = TrainingSchedule {
        epoch_count: 10,
        tokens_per_batch: 32,
        batches_per_step: 3,
        dropout: 0.1,
    };
    train(create_config(), schedule, dataset, &|_| ()).unwrap()
}

#[test]
fn gradients_match_finite_differences() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut parameters = Parameters::initialize(create_config(), &mut rng);
    parameters
        .embeddings
        .iter_mut()
        .for_each(|table| table.matrix_mut().fill_uniform(0.5, &mut rng));
    let batch = build_batch(&ParityDataset::new(5, true), &[0, 1, 2, 3, 4]).unwrap();
    let (mut encoder, mut gradients) = (Encoder::default(), Gradients::new(&parameters.config));
    let optimizer = Optimizer::new(&mut parameters);
    encoder.forward(&parameters, &batch, 1, None);
    heads::backward(&parameters, &batch, &encoder, &mut gradients);
    encoder.backward(&parameters, &optimizer.transposed_dense, &[], &mut gradients);
    parameters.dense.iter_mut().for_each(|weights| weights.packed = None);

    let (dense_count, table_count) = (parameters.dense.len(), parameters.embeddings.len());
    let mut network = Network { parameters, logit_scales: vec![1.0] };
    for index in 0..dense_count + table_count {
        let mut sums = Matrix::zeros(1, 16);
        match index.checked_sub(dense_count) {
            None => {
                let (inputs, output_gradients) = encoder.get_gradient_factors(index);
                sums.reset(1, network.parameters.dense[index].matrix.column_count());
                add_transposed_panel_matmul(sums.view_mut(), inputs.get_panel(0), output_gradients);
            }
            Some(table) => {
                let terms = gradients.embeddings[table].iter_terms(0).filter(|term| term.0 == 1);
                terms.for_each(|(_, scale, vector)| add_scaled(sums.row_mut(0), scale, vector));
            }
        }
        let gradient = sums.row(0);
        let norm = dot(gradient, gradient).sqrt();
        let mut perturb_and_compute_loss = |distance: f32| {
            let row = match index.checked_sub(dense_count) {
                None => network.parameters.dense[index].matrix.row_mut(0),
                Some(table) => network.parameters.embeddings[table].matrix_mut().row_mut(1),
            };
            add_scaled(row, distance / norm, gradient);
            -dot(&network.predict_log_probabilities(&batch), &batch.target_weights)
        };
        let slope = (perturb_and_compute_loss(0.02) - perturb_and_compute_loss(-0.04)) / 0.04;
        perturb_and_compute_loss(0.02);
        assert!((slope - norm).abs() < 0.03 * norm + 1e-4, "matrix {index}: {slope} != {norm}");
    }
}

#[test]
fn training_learns_distant_context_independently_of_thread_count() {
    let dataset = ParityDataset::new(1500, true);
    let test_batch =
        build_batch(&ParityDataset::new(1600, true), &Vec::from_iter(1500..1600)).unwrap();
    let [serial_outputs, parallel_outputs] = [1, 3].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| train_network(&dataset)).predict_log_probabilities(&test_batch)
    });
    let correct_count = (serial_outputs.iter().zip(&test_batch.target_weights))
        .filter(|&(output, &target_weight)| target_weight > 0.0 && output.exp() > 0.5)
        .count();
    assert!(correct_count > 95, "{correct_count} of 100");
    assert_eq!(serial_outputs, parallel_outputs);
}

#[test]
fn quantization_changes_predictions_little() {
    let dataset = ParityDataset::new(500, true);
    let (mut network, batch) =
        (train_network(&dataset), build_batch(&dataset, &[0, 1, 2, 3]).unwrap());
    let expected = network.predict_log_probabilities(&batch);
    network.quantize();
    let actual = network.predict_log_probabilities(&batch);
    assert_ne!(actual, expected);
    assert!(
        actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.1),
        "{actual:?}, {expected:?}"
    );
}

#[test]
fn deferred_query_equals_the_same_query_in_a_batch() {
    let mut rng = fastrand::Rng::with_seed(3);
    let heads = vec![HeadConfig { width: 32, embedding_count: 5, uses_last_token: false }; 2];
    let mut parameters =
        Parameters::initialize(NetworkConfig { heads, ..create_config() }, &mut rng);
    parameters
        .embeddings
        .iter_mut()
        .for_each(|table| table.matrix_mut().fill_uniform(0.3, &mut rng));
    let network = Network { parameters, logit_scales: vec![0.5] };

    let mut batch = Batch::default();
    batch.add_sentence([[1], [2], [3]]);
    let (_, [head]) = network.predict_with_deferred_heads(&batch, [1]);
    let query = DeferredQuery { token: 2, type_embedding_index: 0, context: [1, 2, 3] };
    let actual = network.compute_deferred_logits(&head, 0, &[(query, 3), (query, 4)])[1];

    batch.add_query(Some(QuerySpan { head: 1, first: 2, last: 2, type_embedding_index: 0 }));
    batch.add_context(&query.context);
    batch.add_binary_group(0, 4, 0.0, [0.0; 2]);
    let outputs = network.predict_log_probabilities(&batch);
    assert!(actual != 0.0 && (actual - (outputs[1] - outputs[0])).abs() < 1e-5);
}

#[test]
fn sampled_classes_preserve_the_total_mass() {
    let mut batch = Batch::for_training(&mut fastrand::Rng::with_seed(1));
    let log_priors =
        Vec::from_iter((0..1200).filter_map(|_| batch.sample_class(1.0, 1200.0, false)));
    let total_mass: f32 = log_priors.iter().map(|log_prior| log_prior.exp()).sum();
    assert!(log_priors.len() < 20 && (total_mass - 1200.0).abs() < 1.0, "{log_priors:?}");
    assert!(batch.sample_class(1.0, 1200.0, true).is_some());
    assert_eq!(Batch::default().sample_class(1.0, 1200.0, false), Some(0.0));
}

#[test]
fn random_labels_calibrate_to_the_priors() {
    let dataset = ParityDataset::new(1500, false);
    let batch = build_batch(&dataset, &[0, 1, 2, 3]).unwrap();
    let outputs = train_network(&dataset).predict_log_probabilities(&batch);
    assert!(outputs.iter().all(|output| (output.exp() - 0.5).abs() < 0.1), "{outputs:?}");
}

#[test]
fn validation_names_the_invalid_dimension() {
    let message = NetworkConfig { hidden_size: 24, ..create_config() }.validate().unwrap_err();
    assert!(message.starts_with("invalid hidden_size 24"), "{message}");
    let message = NetworkConfig { heads: Vec::new(), ..create_config() }.validate().unwrap_err();
    assert!(message.starts_with("invalid head count 0"), "{message}");
}
