//! ROS bags and MCAP.

use crate::support::Scratch;

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/ros/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_container_and_encoding_gives_its_margin() {
    for (name, formula, margin) in [
        ("sqlite-bag", "G(cmd_vel.linear.x <= 1)", -0.25),
        ("zstd-file-bag", "G(speed.data <= 2)", -0.5),
        ("protobuf.mcap", "G(pack.volts > 10)", -10.0),
        ("ros2idl.mcap", "G(abs(steer.angle) <= 0.5)", -0.25),
        ("split-bag", "G(abs(rate(motor_temp.data)) <= 5)", -25.0),
    ] {
        let ran = Scratch::with(&[]).run(&["check", "-f", formula, "--format", "json", &fixture(name)]);
        let runs = &ran.json()["runs"];
        assert_eq!((ran.status, runs.as_array().unwrap().len()), (1, 1), "{name}: {ran:?}");
        assert_eq!(runs[0]["properties"]["formula"]["robustness"]["upper"], margin, "{name}");
    }
}

#[test]
fn a_split_bag_without_its_list_is_still_one_trace() {
    let scratch = Scratch::with(&[]);
    for name in (0..12).map(|number| format!("run_{number}.mcap")) {
        scratch
            .write(&format!("crashed/{name}"), std::fs::read(fixture(&format!("split-bag/{name}"))).unwrap());
    }
    let ran = scratch.run(&["check", "-f", "G(abs(rate(motor_temp.data)) <= 5)", "crashed"]);
    assert!(ran.status == 1 && ran.stderr.contains("metadata.yaml"), "{ran:?}");
}

#[test]
fn every_command_reads_a_bag() {
    let spec = "params.limit = 1\nproperties.slow = 'G(cmd_vel.linear.x <= $limit)'";
    let (scratch, bag) = (Scratch::with(&[("spec.toml", spec)]), fixture("sqlite-bag"));
    for (command, words) in [
        (&["inspect"][..], "cmd_vel.angular.z"),
        (&["eval", "-f", "cmd_vel.linear.x > 0"], ",1.25\n"),
        (&["sweep", "-s", "spec.toml", "--param", "limit=1,2"], "satisfied"),
        (&["mine", "-s", "spec.toml", "--property", "slow", "--param", "limit=0:2"], "1.25"),
    ] {
        let ran = scratch.run(&[command, &[&*bag]].concat());
        assert!(ran.status == 0 && ran.stdout.contains(words), "{command:?}: {ran:?}");
    }
}
