use polyseme_probe::analysis::{
    ClusterIndices, CrossValidation, FOLD_COUNT, Proportion, compute_indices, project_states,
};
use polyseme_probe::{EncoderStates, Matrix, States, run_study};

use crate::{assert_close, assert_fails, parse_examples};

/// Pseudo-random values in -0.5..0.5 that are easy to reproduce in NumPy.
pub fn generate_values(count: usize, seed: usize) -> Vec<f32> {
    let value =
        |index: usize| ((index * index * 7919 + index * 104_729) % 10_007) as f32 / 10_007.0 - 0.5;
    (seed..seed + count).map(value).collect()
}

/// 150 noisy states of three classes, which three of the 70 columns tell apart imperfectly.
fn generate_classes() -> (Matrix, Vec<usize>) {
    let labels: Vec<usize> = (0..150).map(|row| [0, 0, 0, 1, 1, 2][row % 6]).collect();
    let mut values = generate_values(150 * 70, 0);
    labels.iter().enumerate().for_each(|(row, label)| values[row * 70 + label] += 0.7);
    (Matrix::new(values, 70), labels)
}

#[test]
fn the_indices_match_a_worked_example() {
    // Medians (0, 0), (12, 0) and (0, 16), the second between two values, so 12, 16 and 20 apart.
    // Diameters 5, 4 and 9. Mean distances to the median 7/3, 2 and 3.
    let points =
        [[0., 0.], [3., 0.], [0., 4.], [10., 0.], [14., 0.], [0., 15.], [0., 16.], [0., 24.]];
    let clusters = [vec![0, 1, 2], vec![3, 4], vec![5, 6, 7]];
    let actual = compute_indices(&Matrix::new(points.concat(), 2), &clusters);
    let (first_pair, second_pair) = ((7. / 3. + 2.) / 12., (7. / 3. + 3.) / 16.);
    let expected = [12. / 9., (2. * first_pair + second_pair) / 3.];
    assert_close(
        &[actual.dunn, actual.davies_bouldin].map(|value| value.unwrap() as f32),
        &expected,
        1e-6,
    );
}

#[test]
fn skipping_pairs_never_misses_the_diameter() {
    for width in [2, 3, 70] {
        let mut values = generate_values(200 * width, width);
        values.extend(vec![9.0; width]);
        let points = Matrix::new(values, width);
        let compute_distance = |left: &[f32], right: &[f32]| {
            left.iter()
                .zip(right)
                .map(|(left, right)| (left - right) * (left - right))
                .sum::<f32>()
                .sqrt()
        };
        let get_cluster_rows = || points.rows().take(200);
        let diameter = get_cluster_rows()
            .flat_map(|left| get_cluster_rows().map(move |right| compute_distance(left, right)))
            .fold(0.0, f32::max);
        let median = |column: usize| {
            let mut values: Vec<f32> = get_cluster_rows().map(|row| row[column]).collect();
            values.sort_by(f32::total_cmp);
            values[99].midpoint(values[100])
        };
        let center: Vec<f32> = (0..width).map(median).collect();
        let dunn = compute_indices(&points, &[(0..200).collect(), vec![200]]).dunn.unwrap();
        assert_close(
            &[dunn as f32],
            &[compute_distance(&center, points.row(200)) / diameter],
            1e-4,
        );
    }
}

#[test]
fn identical_states_give_no_index_and_no_nan() {
    let states = Matrix::new([0.1, 7.3].repeat(10), 2);
    assert_eq!(
        compute_indices(&states, &[(0..5).collect(), (5..10).collect()]),
        ClusterIndices::default()
    );
    assert_eq!(project_states(&states).unwrap().points.values(), [0.0; 20]);
}

#[test]
fn pca_equals_scikit_learns() {
    let projection = project_states(&generate_classes().0).unwrap();
    assert_close(
        &projection.points.values()[..6],
        &[0.3545, -0.5481, 0.3337, -0.4091, 0.3107, -0.2293],
        1e-3,
    );
    assert_close(&projection.explained_variance, &[0.057016, 0.045241], 1e-5);
}

#[test]
fn pca_finds_both_of_two_equal_components_and_none_beyond_a_line() {
    let cross = Matrix::new(vec![1., 0., -1., 0., 0., 1., 0., -1.], 2);
    assert_close(&project_states(&cross).unwrap().explained_variance, &[0.5, 0.5], 1e-5);
    let line = project_states(&Matrix::new(vec![0., 0., 6., 8.], 2)).unwrap();
    assert_close(line.points.values(), &[-5., 0., 5., 0.], 1e-5);
}

#[test]
fn the_svm_finds_the_classes_and_the_control_does_not() {
    let (states, labels) = generate_classes();
    let validation = CrossValidation::new(labels.clone(), 1);
    for fold in 0..FOLD_COUNT {
        let count_members = |class| {
            (0..150)
                .filter(|&index| (validation.folds[index], labels[index]) == (fold, class))
                .count()
        };
        assert_eq!([0, 1, 2].map(count_members), [15, 10, 5]);
    }
    let accuracies = validation.evaluate(&states).unwrap();
    // scikit-learn's LinearSVC on the same folds.
    assert_close(&[accuracies.cross_validation.value as f32], &[0.8733], 0.02);
    assert!(accuracies.shuffled.value < 0.55, "{accuracies:?}");
}

#[test]
fn the_interval_is_wilsons() {
    let Proportion { low, high, .. } = Proportion::new(8, 10).unwrap();
    assert_close(&[low as f32, high as f32], &[0.4902, 0.9433], 1e-4);
    assert_eq!(Proportion::new(0, 0), None);
}

#[test]
fn rare_and_unclear_senses_change_no_score() {
    let run_on_senses = |senses: &[&str], values: &[f32], correct_mask| {
        let labels: String = senses.iter().map(|sense| format!("{sense}\t0\tbank\n")).collect();
        let states = States::from_layers([Matrix::new(values.into(), 3)]);
        run_study(
            &parse_examples(&labels),
            &[EncoderStates { name: "toy".into(), states, correct_mask }],
            1,
            &|_| {},
        )
    };
    let senses = [&["river"; 5][..], &["money"; 7], &["tilt"; 4], &["unclear"; 6]].concat();
    let values = generate_values(22 * 3, 0);
    let plain = run_on_senses(&senses[..12], &values[..36], None).unwrap().remove(0);
    let mixed = run_on_senses(&senses, &values, Some((0..22).map(|index| index != 0).collect()))
        .unwrap()
        .remove(0);
    let counts: Vec<_> = mixed
        .senses
        .iter()
        .map(|sense| (sense.sense.as_str(), sense.example_count, sense.is_scored))
        .collect();
    assert_eq!(counts, [("money", 7, true), ("river", 5, true), ("tilt", 4, false)]);
    assert_eq!((mixed.unclear_count, mixed.majority_baseline), (6, Some(7. / 12.)));
    let [plain, mixed] = [&plain, &mixed].map(|word| &word.encoders[0].layers[0]);
    assert_eq!((mixed.all.example_count, mixed.all.full_indices), (16, plain.all.full_indices));
    assert_eq!(mixed.svm.unwrap(), plain.svm.unwrap());
    // One mistranslation leaves `river` too rare, and so only one sense to score.
    let clustering = mixed.correctly_translated.as_ref().unwrap();
    assert_eq!((clustering.example_count, clustering.pca_indices), (15, ClusterIndices::default()));
    assert_fails(run_on_senses(&senses, &values[..36], None), "12 states for 22 examples");
}
