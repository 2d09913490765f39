//! Any bytes are a log of some format, or an error. The last byte picks the options, and is not
//! part of the file, so a real log serves as a seed.

#![no_main]

use tracegate_traces::{Input, Kind, Options, Request, Ties, Wanted, inspect, open, quiet_decoder_panics};

/// Signals of a log that are asked for by name, as well as read whole.
const NAMED: usize = 8;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The fuzzer's own hook aborts at any panic, even one that the reader catches.
    quiet_decoder_panics();
    let Some((&choices, content)) = data.split_last() else { return };
    let chosen = |bit: u8| choices & (1 << bit) != 0;
    let mut options = Options::default();
    options.ties = chosen(0).then_some(Ties::Each);
    options.time = chosen(1).then(|| if chosen(2) { "header.stamp" } else { "timestamp_sample" }.into());

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let input = Input::file(file.path());
    let Ok(traces) = inspect(&input, &options) else { return };

    let mut request = Request::default();
    request.batch_rows = if chosen(3) { 1 } else { 64 };
    for signal in traces.iter().flat_map(|trace| &trace.signals).take(NAMED) {
        request.signals.push(Wanted::new(&signal.name, if chosen(4) { Kind::Text } else { Kind::Number }));
        if let Some((list, rest)) = signal.name.split_once("[0]") {
            request.signals.push(Wanted::new(format!("max({list}[*]{rest})"), Kind::Number));
        }
    }
    if let Ok(reader) = open(&input, &options, &request) {
        reader.take_while(Result::is_ok).for_each(drop);
    }
});
