//! Work on every core with results in the order of the jobs, so that output never depends on threads.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, bounded};

static PARALLEL_NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// The total time that this process has spent in the `work` step of [`run_ordered`]. In a run with one thread, the
/// remaining time is the serial part.
pub fn parallel_time() -> Duration {
    Duration::from_nanos(PARALLEL_NANOSECONDS.load(Relaxed))
}

fn count_as_parallel<T>(work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    PARALLEL_NANOSECONDS.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    result
}

/// Locks a mutex even if it is poisoned. The panic that poisoned it is reported when its thread is joined.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Finished jobs that wait for their turn to be committed.
struct CommitQueue<R, E, C> {
    finished: BTreeMap<u64, Result<R, E>>,
    next: u64,
    /// Absent while a thread is committing.
    commit: Option<C>,
    /// One permit per job under way. Dropping the receiver stops every worker.
    permits: Option<Receiver<()>>,
    failure: Option<E>,
}

/// Releases the other workers if this one unwinds.
struct StopOnPanic<'a, R, E, C>(&'a Mutex<CommitQueue<R, E, C>>);

impl<R, E, C> Drop for StopOnPanic<'_, R, E, C> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).permits = None;
        }
    }
}

/// Runs `work` on every job that `next_job` gives, and `commit` on the results in job order.
///
/// The caller's thread is one of the `threads` workers, each with its own state from `new_state`. They take turns at
/// `next_job` and `commit`, so nothing else runs. At most `2 * threads` jobs are between the two, which bounds memory.
/// The error returned is that of the earliest job.
pub fn run_ordered<J, S, R: Send, E: Send>(
    threads: usize,
    mut next_job: impl FnMut() -> Result<Option<J>, E> + Send,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J) -> Result<R, E> + Sync,
    commit: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    run_with_chores(threads, || Ok(next_job()?.map(Task::Job)), new_state, work, commit)
}

/// The numbers below `count`, so many at a time.
pub fn ranges(count: u64, at_a_time: u64) -> impl Iterator<Item = Range<u64>> {
    (0..count).step_by(at_a_time as usize).map(move |start| start..count.min(start + at_a_time))
}

/// Adds up what `work` gives for each job.
pub fn sum_in_parallel<J, T: AddAssign + Default + Send, E: Send>(
    threads: usize,
    mut jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> Result<T, E> + Sync,
) -> Result<T, E> {
    let (threads, mut sum) = (threads.min(jobs.size_hint().1.unwrap_or(usize::MAX)), T::default());
    let add = |part| {
        sum += part;
        Ok(())
    };
    run_ordered(threads, || Ok(jobs.next()), || (), |(), job| work(job), add).map(|()| sum)
}

pub(crate) enum Task<J> {
    Job(J),
    /// Work that later jobs need. It has no result, so it does not wait behind a long job to be committed.
    Chore(Box<dyn FnOnce()>),
}

/// Hands out tasks.
struct Source<N> {
    /// Absent once it has ended or failed.
    next_task: Option<N>,
    jobs: u64,
    /// A permit that a chore did not need.
    has_permit: bool,
}

pub(crate) fn run_with_chores<J, S, R: Send, E: Send>(
    threads: usize,
    next_task: impl FnMut() -> Result<Option<Task<J>>, E> + Send,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, J) -> Result<R, E> + Sync,
    commit: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (take_permit, permits) = bounded(2 * threads.max(1));
    let source = Mutex::new(Source { next_task: Some(next_task), jobs: 0, has_permit: false });
    let queue = Mutex::new(CommitQueue {
        finished: BTreeMap::new(),
        next: 0,
        commit: Some(commit),
        permits: Some(permits),
        failure: None,
    });
    let worker = || {
        let _stop = StopOnPanic(&queue);
        let mut state = None;
        loop {
            let Ok(mut source) = source.lock() else { break };
            let Source { next_task: Some(next_task), jobs, has_permit } = &mut *source else { break };
            if !std::mem::take(has_permit) && take_permit.send(()).is_err() {
                break;
            }
            let (job, number) = match next_task().transpose() {
                Some(Ok(Task::Chore(chore))) => {
                    *has_permit = true;
                    drop(source);
                    count_as_parallel(chore);
                    continue;
                }
                Some(Ok(Task::Job(job))) => (Ok(job), std::mem::replace(jobs, *jobs + 1)),
                end => {
                    source.next_task = None;
                    let Some(Err(error)) = end else { break };
                    (Err(error), source.jobs)
                }
            };
            drop(source);
            submit(
                &queue,
                number,
                job.and_then(|job| count_as_parallel(|| work(state.get_or_insert_with(&new_state), job))),
            );
        }
        count_as_parallel(|| drop(state));
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(worker);
        }
        worker();
    });
    lock(&queue).failure.take().map_or(Ok(()), Err)
}

/// Stores a result, then commits all results that are next in order, unless another thread is already committing.
fn submit<R, E, C: FnMut(R) -> Result<(), E>>(shared: &Mutex<CommitQueue<R, E, C>>, number: u64, result: Result<R, E>) {
    let mut queue = lock(shared);
    queue.finished.insert(number, result);
    let Some(mut commit) = queue.commit.take() else { return };
    loop {
        let next = queue.next;
        let Some(result) = queue.finished.remove(&next) else { break };
        drop(queue);
        let outcome = result.and_then(&mut commit);
        queue = lock(shared);
        queue.next += 1;
        if let Err(error) = outcome {
            (queue.failure, queue.permits) = (Some(error), None);
            return;
        }
        queue.permits.as_ref().map(Receiver::try_recv);
    }
    queue.commit = Some(commit);
}
