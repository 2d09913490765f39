//! Any file is a trace or an error. Its first byte picks the options, and is not part of it.

#![no_main]

use tracegate_traces::{Input, Kind, Options, Request, Wanted, inspect, open, quiet_decoder_panics};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The fuzzer's own hook aborts at any panic, even one that the reader catches.
    quiet_decoder_panics();
    let Some((&choices, content)) = data.split_first() else { return };
    let chosen = |bit: u8| choices & (1 << bit) != 0;
    let mut options = Options::default();
    options.sort = chosen(0);
    options.by = chosen(1).then(|| "run".into());
    options.long = chosen(2).then(|| ("name".into(), "value".into()));
    let mut request = Request::default();
    request.batch_rows = if chosen(3) { 1 } else { 64 };
    request.signals.push(Wanted::new("x", if chosen(4) { Kind::Text } else { Kind::Number }));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let input = Input::file(file.path());
    _ = inspect(&input, &options);
    if let Ok(reader) = open(&input, &options, &request) {
        reader.take_while(Result::is_ok).for_each(drop);
    }
});
