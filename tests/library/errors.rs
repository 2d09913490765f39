//! What a program can tell from an error.

use tracegate::{Combinations, Error, Input, Options, Refusal, Search, Spec};

#[test]
fn a_refusal_has_its_cause_and_is_still_invalid() {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, "time,x\n0,1\n1,2\n").unwrap();
    let (inputs, options) = ([Input::file(log.path())], Options::default());
    let spec = Spec::from_formula("G(x < $c)");
    let mine = |spec: &Spec, search| tracegate::mine(spec, &search, &inputs, &options).unwrap_err();
    let mut misnamed = Search::new("c", 0.0, 5.0);
    misnamed.property = Some("other".into());
    let grid = Combinations::new().with("a", "0:100000:1").with("b", "0:100000:1");
    let band = Spec::from_formula("G(x > $a && x < $b)");

    for (error, refusal) in [
        (tracegate::check(&spec, &[], &options).unwrap_err(), Some(Refusal::NoTraces)),
        (
            tracegate::sweep(&band, &grid, &inputs, &options).err().unwrap(),
            Some(Refusal::TooManyCombinations),
        ),
        (mine(&spec, misnamed), Some(Refusal::NoSuchProperty)),
        (
            mine(&Spec::from_formula("G(x < $c && x > $c)"), Search::new("c", 0.0, 5.0)),
            Some(Refusal::NotMonotone),
        ),
        (mine(&spec, Search::new("c", 3.0, 5.0)), Some(Refusal::EveryValueWorks)),
        (mine(&spec, Search::new("c", 0.0, 1.0)), Some(Refusal::NoValueWorks)),
        (mine(&spec, Search::new("c", 1.0, 0.0)), None),
    ] {
        assert!(matches!(error, Error::Invalid(_)), "{error:?}");
        assert_eq!(error.refusal(), refusal, "{error}");
    }
}
