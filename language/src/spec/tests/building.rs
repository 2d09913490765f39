use super::{VERSION_1, compile, meaning};
use crate::builder::{Algorithm, Entity, Goal, Scenario, Strategy, Tag, Target};
use crate::{AtEnd, Settings, Spec, Time};

#[test]
fn the_builder_makes_what_toml_does() {
    let settings = Settings {
        init: [("robot.estop".into(), "false".into())].into(),
        stale_after: Some(Time::from_secs(2)),
        start_grace: Some(Time::from_secs(3)),
        ..Settings::default()
    };
    let held = Settings { at_end: Some(AtEnd::Hold), ..Settings::default() };
    let robot = Entity::new().topic("robot_1.pose").broker("lab").strict();
    let cart = Entity::new().position(["tx", "ty", "tz"]).orientation(["qx", "qy", "qz", "qw"]).degrees();
    let parked = Goal::pose("robot", Target::new().x(1), Target::new().yaw(0));
    let goals = [
        ("halted", Goal::condition("robot.estop").tag(Tag::Enter).for_duration(1).min_duration(0.5)),
        ("yard", Goal::rectangle(["robot", "cart"], Target::xy(0, 0), 9, 5)),
        ("dock", Goal::circle(["robot"], Target::xy(8, 8), "$limit").max_duration("1min")),
        ("near", Goal::moving_circle(["robot"], "cart", 1)),
        ("spot", Goal::position("cart", Target::xy(1, 2).z(3)).deviation(0.1)),
        ("north", Goal::orientation("cart", Target::new().roll(0).pitch(0).yaw(90)).deviation(5)),
        ("parked", parked.deviation_pos(0.1).deviation_ori(0.2)),
        ("alive", Goal::change("robot").for_duration(Time::from_secs(1))),
        ("route", Goal::waypoints("robot", [Target::xy(1, 1), Target::xy(2, 2)]).deviation(0.5)),
        ("modes", Goal::stream("robot.mode", ["idle", "auto"], Strategy::ExactlyX).x(1)),
        ("slow", Goal::stl("G[0,5](speed < 1)")),
        ("steady", Goal::rate("robot", 0.1, "10ms").jitter("5ms").window(10)),
        ("brakes", Goal::latency("robot.estop", "speed < 0.01", "$wait")),
        ("home", Goal::deadline("speed < 0.01", "17:30").after("16:00").zone("+02:00")),
        ("two", Goal::complex(["spot", "north", "parked"], Algorithm::ExactlyX).x(2)),
        ("visits", Goal::repeat("dock", 3).fresh()),
    ];
    let delivery = Scenario::sequential(["yard", "two"]).weights([1, 2]).pass_score(2);
    let health = ["alive", "route", "modes", "slow", "steady", "brakes", "home", "visits"];
    let spec = (goals.into_iter().fold(Spec::new(), |spec, (name, goal)| spec.with_goal(name, goal)))
        .with_param("limit", 1.5)
        .with_param("wait", Time::from_millis(500))
        .with_param("mode", "auto")
        .with_param("armed", true)
        .with_settings(&settings)
        .with_broker("lab", "stdin:")
        .with_entity("robot", robot.attributes(["position", "orientation", "estop", "mode"]))
        .with_entity("cart", cart)
        .with_signal("speed", "hypot(rate(robot.position.x), rate(robot.position.y))")
        .with_property("speed_limit", "G($armed && robot.mode == $mode -> speed <= $limit)")
        .with_property_under("stops", "G(rise(robot.estop) -> F[0,$wait](speed < 0.01))", &held)
        .with_scenario("delivery", delivery.anti_goals(["near"]).anti_weights([0.5]).fatal_goals(["halted"]))
        .with_scenario("health", Scenario::concurrent(health));
    assert_eq!(meaning(&spec.compile().unwrap()), meaning(&compile(VERSION_1)));
}

#[test]
fn its_errors_name_the_key() {
    let spec = Spec::new().with_goal("g", Goal::change("a").tag(Tag::Avoid).max_duration(f64::NAN));
    let error = spec.check().unwrap_err().to_string();
    assert!(error.contains("goals.g.tag") && error.contains("goals.g.max_duration"), "{error}");
}

#[test]
fn a_spec_can_be_shared_between_threads() {
    let spec = Spec::from_formula("G x");
    assert!(std::thread::scope(|scope| scope.spawn(|| spec.clone().check()).join().unwrap()).is_ok());
}
