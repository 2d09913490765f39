//! Specs made in code.
//!
//! Each method writes the key of its name, so the spec is checked as one from a file is.
//!
//! ```
//! use tracegate_language::Spec;
//! use tracegate_language::builder::{Entity, Goal, Scenario, Target};
//!
//! let dock = Goal::circle(["robot"], Target::xy(8, 8), "$reach").for_duration(2).max_duration("1min");
//! let spec = Spec::new()
//!     .with_param("reach", 0.5)
//!     .with_entity("robot", Entity::new().position(["tx", "ty"]))
//!     .with_property("charged", "G(robot.battery > 10)")
//!     .with_goal("dock", dock)
//!     .with_goal("bump", Goal::condition("robot.bumper"))
//!     .with_scenario("delivery", Scenario::sequential(["dock"]).fatal_goals(["bump"]));
//! assert!(spec.check()?.is_empty());
//! # Ok::<(), tracegate_language::SpecError>(())
//! ```

/// Methods that each set the key of their name, to a scalar or to a list of them.
macro_rules! setters {
    ($($(#[$doc:meta])* $key:ident: $shape:ident;)*) => {$(setters!(@$shape $(#[$doc])* $key);)*};
    (@scalar $(#[$doc:meta])* $key:ident) => {
        $(#[$doc])*
        pub fn $key(self, value: impl Into<Scalar>) -> Self {
            Self(self.0.scalar(stringify!($key), value))
        }
    };
    (@list $(#[$doc:meta])* $key:ident) => {
        $(#[$doc])*
        pub fn $key(self, values: impl IntoIterator<Item: Into<Scalar>>) -> Self {
            Self(self.0.list(stringify!($key), values))
        }
    };
}

mod goal;
mod parts;

pub use goal::Goal;
pub use parts::{Entity, Region, Scalar, Scenario, Target};
pub use tracegate_vocabulary::goals::{Algorithm, Strategy, Tag};

use super::document::{Entry, Item};
use super::keys::Choice;
use super::{Settings, Spec};

/// A table being filled in. A later value for a key replaces an earlier one.
#[derive(Clone, Debug, Default)]
struct Keys(Vec<Entry>);

impl Keys {
    fn set(mut self, key: &str, item: Item) -> Self {
        self.0.retain(|entry| entry.key != key);
        self.0.push(Entry::new(key, item));
        self
    }

    fn scalar(self, key: &str, value: impl Into<Scalar>) -> Self {
        self.set(key, value.into().0)
    }

    fn list(self, key: &str, values: impl IntoIterator<Item: Into<Scalar>>) -> Self {
        self.set(key, Item::List(values.into_iter().map(|value| value.into().0.into()).collect()))
    }

    fn item(self) -> Item {
        Item::Table(self.0)
    }

    fn of_settings(settings: &Settings) -> Self {
        let init = settings.init.iter().map(|(name, text)| Entry::new(name, Item::Text(text.clone())));
        let given = [
            ("init", (!settings.init.is_empty()).then(|| Scalar(Item::Table(init.collect())))),
            ("interpolation", settings.interpolation.map(|choice| choice.word().into())),
            ("at_end", settings.at_end.map(|choice| choice.word().into())),
            ("until", settings.until.map(|choice| choice.word().into())),
            ("stale_after", settings.stale_after.map(Scalar::from)),
            ("start_grace", settings.start_grace.map(Scalar::from)),
        ];
        Self(given.into_iter().filter_map(|(key, value)| Some(Entry::new(key, value?.0))).collect())
    }
}

/// Each of these adds to the spec. Giving a name or a key twice is an error when the spec is checked.
impl Spec {
    /// Declares a parameter.
    #[must_use]
    pub fn with_param(self, name: &str, value: impl Into<Scalar>) -> Self {
        self.with_key("params", name, value)
    }

    /// Names an expression or a sub-formula.
    #[must_use]
    pub fn with_signal(self, name: &str, expression: impl AsRef<str>) -> Self {
        self.with_key("signals", name, expression.as_ref())
    }

    /// Adds a property, from text or from a [`Formula`](crate::Formula).
    #[must_use]
    pub fn with_property(self, name: &str, formula: impl AsRef<str>) -> Self {
        self.with_key("properties", name, formula.as_ref())
    }

    /// Adds a property that has settings of its own.
    #[must_use]
    pub fn with_property_under(self, name: &str, formula: impl AsRef<str>, settings: &Settings) -> Self {
        self.add("properties", name, Keys::of_settings(settings).scalar("formula", formula.as_ref()).item())
    }

    /// Adds to `[settings]`, over which a property's own settings win.
    #[must_use]
    pub fn with_settings(self, settings: &Settings) -> Self {
        let entries = Keys::of_settings(settings).0.into_iter();
        entries.fold(self, |spec, entry| spec.add("settings", &entry.key, entry.node.item))
    }

    /// Declares a broker.
    #[must_use]
    pub fn with_broker(self, name: &str, url: &str) -> Self {
        self.add("brokers", name, Keys::default().scalar("url", url).item())
    }

    /// Declares an entity.
    #[must_use]
    pub fn with_entity(self, name: &str, entity: Entity) -> Self {
        self.add("entities", name, entity.0.item())
    }

    /// Names a polygon or a path.
    #[must_use]
    pub fn with_region(self, name: &str, region: Region) -> Self {
        self.add("regions", name, region.0.item())
    }

    /// Adds a metric: a number that is reported as it is at the trace's last instant.
    #[must_use]
    pub fn with_metric(self, name: &str, expression: impl AsRef<str>) -> Self {
        self.with_key("metrics", name, expression.as_ref())
    }

    /// Defines a goal.
    #[must_use]
    pub fn with_goal(self, name: &str, goal: Goal) -> Self {
        self.add("goals", name, goal.0.item())
    }

    /// Adds a scenario.
    #[must_use]
    pub fn with_scenario(self, name: &str, scenario: Scenario) -> Self {
        self.add("scenarios", name, scenario.0.item())
    }

    /// Sets a key of a top-level table, as in `with_key("trace", "time_unit", "ms")`.
    #[must_use]
    pub fn with_key(self, table: &str, key: &str, value: impl Into<Scalar>) -> Self {
        self.add(table, key, value.into().0)
    }

    fn add(mut self, table: &str, key: &str, item: Item) -> Self {
        let entry = Entry::new(key, item);
        match self.document.iter_mut().find(|entry| entry.key == table).map(|entry| &mut entry.node.item) {
            Some(Item::Table(entries)) => entries.push(entry),
            _ => self.document.push(Entry::new(table, Item::Table(vec![entry]))),
        }
        self
    }
}
