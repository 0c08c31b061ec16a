//! Work on several threads whose results are delivered in the order of the inputs.

use std::sync::{Mutex, PoisonError};
use std::thread;

use super::thread::catch_panic;
use super::{Result, Watched};

struct Delivery {
    /// The place of the input whose result is due.
    turn: usize,
    outcome: Result<()>,
}

/// Each of `threads` threads takes an input, processes it with a worker of its own, and waits for its turn to deliver.
/// So no more than that many results exist at once, and a result can stay in its worker's buffer.
///
/// Everything before the first error is delivered, and nothing after it. A worker is made only when there is work for it.
pub fn process_in_order<Input, Worker, Output>(
    threads: usize,
    inputs: impl Iterator<Item = Result<Input>> + Send,
    new_worker: impl Fn() -> Result<Worker> + Sync,
    process: impl Fn(&mut Worker, Input) -> Result<Output> + Sync,
    deliver: impl FnMut(&Worker, Output) -> Result<()> + Send,
) -> Result<()> {
    let inputs = Mutex::new((Some(inputs), 0));
    let deliver = Mutex::new(deliver);
    let delivery = Watched::new(Delivery { turn: 0, outcome: Ok(()) });

    let take_input = || {
        let (inputs, taken) = &mut *inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let open = inputs.as_mut().filter(|_| delivery.lock().outcome.is_ok())?;
        let input = catch_panic(|| open.next().transpose()).transpose();
        inputs.take_if(|_| !matches!(input, Some(Ok(_))));
        *taken += 1;
        Some((*taken - 1, input?))
    };
    let work = || {
        let mut worker = None;
        while let Some((place, input)) = take_input() {
            let processed = catch_panic(|| {
                let input = input?;
                let mut own = worker.take().map_or_else(&new_worker, Ok)?;
                process(&mut own, input).map(|output| (own, output))
            });
            if delivery.wait_until(|delivery| delivery.turn == place || delivery.outcome.is_err()).outcome.is_err() {
                return;
            }
            let outcome = catch_panic(|| {
                let (own, output) = processed?;
                deliver.lock().unwrap_or_else(PoisonError::into_inner)(worker.insert(own), output)
            });
            delivery.update(|delivery| *delivery = Delivery { turn: place + 1, outcome });
        }
    };
    thread::scope(|scope| {
        // If the system has no more threads to give, the others do the work.
        (1..threads).try_for_each(|_| thread::Builder::new().spawn_scoped(scope, work).map(drop)).ok();
        work();
    });
    std::mem::replace(&mut delivery.lock().outcome, Ok(()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::base::Error;

    fn delivered(process: impl Fn(u64) -> Result<u64> + Sync) -> (Vec<u64>, Result<()>) {
        let mut delivered = Vec::new();
        let slowly = |(): &mut (), input| {
            thread::sleep(Duration::from_micros(input * 7919 % 500));
            process(input)
        };
        let deliver = |(): &(), output| {
            delivered.push(output);
            Ok(())
        };
        let outcome = process_in_order(5, (0..100).map(Ok), || Ok(()), slowly, deliver);
        (delivered, outcome)
    }

    #[test]
    fn results_keep_the_order_of_the_inputs() {
        assert!(delivered(Ok).0.into_iter().eq(0..100));
    }

    #[test]
    fn a_panic_is_an_error_that_comes_after_all_earlier_results() {
        let (delivered, outcome) = delivered(|input| if input < 40 { Ok(input) } else { panic!("at {input}") });
        assert!(delivered.into_iter().eq(0..40));
        assert!(matches!(outcome, Err(Error::Internal(message)) if message == "at 40"));
    }
}
