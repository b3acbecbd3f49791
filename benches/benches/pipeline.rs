//! `cargo bench -p wikimill-benches`

use std::io::sink;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use wikimill_benches::{Corpus, WORKLOADS};

fn pipeline(criterion: &mut Criterion) {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let corpus = Corpus::create(directory.path()).unwrap();
    let mut group = criterion.benchmark_group("pipeline");
    group.sampling_mode(SamplingMode::Flat);
    for name in WORKLOADS {
        let mut workload = corpus.workload(name).unwrap();
        group.throughput(Throughput::Elements(workload(&mut sink()).unwrap()));
        group.bench_function(name, |bencher| bencher.iter(|| workload(&mut sink()).unwrap()));
    }
}

criterion_group!(benches, pipeline);
criterion_main!(benches);
