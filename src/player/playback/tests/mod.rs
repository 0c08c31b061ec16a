//! Properties of the player and the schedule, on virtual time.

mod playing;
mod rig;
mod seeking;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::rig::Setup;

/// The same cases in every run. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` search further.
fn repeatable() -> ProptestConfig {
    ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Setups range from a still to GOPs larger than the cache, and from fast decoders to ones that cannot keep up.
fn any_setup() -> impl Strategy<Value = Setup> {
    let stream = (1..300_usize, prop_oneof![Just(1_usize), 2..16_usize, 16..150_usize], any::<bool>());
    let machine = (prop_oneof![4..12_usize, 12..400_usize], 1..5_usize, prop_oneof![0.1..3.0, 3.0..150.0]);
    (stream, machine).prop_map(|((frames, group, has_variable_rate), (cache, decoders, frame_millis))| Setup {
        frames,
        group,
        has_variable_rate,
        cache,
        decoders,
        frame_millis,
        ..Setup::EASY
    })
}

/// Decoders that can keep up with any speed, and a cache that holds two groups.
fn ample_setup() -> impl Strategy<Value = Setup> {
    any_setup().prop_map(|setup| Setup { cache: 2 * setup.group + setup.cache + 12, frame_millis: 0.005, ..setup })
}

fn any_speed() -> impl Strategy<Value = f64> {
    (prop_oneof![Just(0.0), -4.0..=4.0], any::<bool>())
        .prop_map(|(power, is_backward)| 2_f64.powf(power) * if is_backward { -1.0 } else { 1.0 })
}
