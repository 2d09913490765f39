//! The four ways to read a formula over time.

use std::fmt;

use tracegate_operators::kernels::{Interval, View};
use tracegate_operators::{Interpolation, Robustness, Time, Truth};

use crate::error::{Error, Result};
use crate::program::{Program, Property, Settings};
use crate::reference::naive;

/// What is given of a formula, and up to which instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Semantics {
    /// Truth, up to the last instant less the horizon.
    DelayedQualitative,
    /// Robustness, up to the last instant less the horizon.
    #[default]
    DelayedQuantitative,
    /// Truth, up to the last instant.
    EagerQualitative,
    /// The robustness interval, up to the last instant.
    Rosi,
}

/// A formula's value at an instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// In a qualitative semantics.
    Truth(Truth),
    /// In a quantitative one. The delayed one gives equal bounds, or else `-inf` and `inf`.
    Robustness(Robustness),
}

/// A formula's value from an instant on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// On the trace's own clock.
    pub time: Time,
    /// It holds until the next step.
    pub answer: Answer,
}

impl Semantics {
    pub(crate) fn is_quantitative(self) -> bool {
        matches!(self, Self::DelayedQuantitative | Self::Rosi)
    }

    pub(crate) fn is_delayed(self) -> bool {
        matches!(self, Self::DelayedQualitative | Self::DelayedQuantitative)
    }

    pub(crate) fn allow(self, settings: &Settings) -> Result<()> {
        if self.is_quantitative() && settings.interpolation == Interpolation::Linear {
            return Err(Error::Invalid(format!(
                "linear interpolation defines only truth, and {self} gives robustness; \
                 use the semantics delayed-qualitative or eager-qualitative"
            )));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn read_all(
        self,
        steps: View<impl Copy + Into<Interval>>,
    ) -> impl DoubleEndedIterator<Item = (i64, Answer)> {
        steps.times.iter().copied().zip(steps.values.iter().map(move |&value| self.read(value.into())))
    }

    #[inline(always)]
    pub(crate) fn read(self, value: Interval) -> Answer {
        self.answer(value.truth(), value.robustness())
    }

    pub(crate) fn read_naive(
        self,
        &naive::Step { time, truth, lower, upper }: &naive::Step,
    ) -> (i64, Answer) {
        (time, self.answer(truth, Robustness { lower, upper }))
    }

    #[inline]
    fn answer(self, truth: Truth, robustness: Robustness) -> Answer {
        match self {
            Self::DelayedQualitative | Self::EagerQualitative => Answer::Truth(truth),
            Self::DelayedQuantitative if robustness.exact().is_none() => {
                Answer::Robustness(Interval::UNKNOWN.robustness())
            }
            Self::DelayedQuantitative | Self::Rosi => Answer::Robustness(robustness),
        }
    }
}

impl Semantics {
    /// The formula that is to be followed over time.
    pub(crate) fn only_property(self, program: &Program) -> Result<&Property> {
        let ([property], []) = (&program.properties[..], &program.scenarios[..]) else {
            return Err(Error::Invalid(
                "only one formula can be followed over time; give it with -f, or as the spec's only property"
                    .into(),
            ));
        };
        self.allow(&property.settings).map(|()| property)
    }
}

impl fmt::Display for Semantics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::DelayedQualitative => "delayed-qualitative",
            Self::DelayedQuantitative => "delayed-quantitative",
            Self::EagerQualitative => "eager-qualitative",
            Self::Rosi => "rosi",
        })
    }
}
