//! From a document to a checked program, in the two passes that the [`Checker`] describes.

use tracegate_vocabulary::{Comparison, Interpolation};

use super::field::{Field, Table};
use super::goals::Goals;
use super::inputs::Inputs;
use super::keys::{NOTES, PROPERTY, SETTINGS};
use super::settings::{Layer, resolve};
use super::{Spec, computed, params, regions, selection};
use crate::diagnostics::{Diagnostics, Place, Problem, SpecError, quoted};
use crate::formulas::{Checker, Kinds, Purpose, Scope};
use crate::program::{Formula, Metric, Program, Property, Section};

/// Each property has a copy of the `init` of the spec and of the flags. This caps their total.
const MAX_SHARED_INIT: usize = 1_000_000;

/// A property as it was written.
struct Written {
    name: String,
    /// Holds its formula.
    place: Place,
    settings: Layer,
}

impl Spec {
    /// Checks everything, and reports every problem at once.
    #[doc(hidden)]
    pub fn compile(&self) -> Result<Program, SpecError> {
        let diagnostics = &Diagnostics::default();
        let root = self.root(diagnostics)?;
        let Inputs { entities, live, .. } = Inputs::read(&root);
        let (entities, frames): (Vec<_>, Vec<_>) = entities.into_iter().unzip();
        let layers = [Layer::of_spec(&root), Layer::of_flags(&self.flags, diagnostics)];
        let mut properties: Vec<_> = root.named("properties").iter().filter_map(property).collect();
        let (definitions, goals, scenarios) =
            (root.dotted("signals"), root.named("goals"), root.named("scenarios"));

        let mut scope = Scope {
            frames: entities.iter().map(|entity| entity.name.clone()).zip(frames).collect(),
            definitions: definitions.iter().filter_map(|f| Some((f.name.clone(), f.formula()?))).collect(),
            linear: layers.iter().chain(properties.iter().map(|p| &p.settings)).any(Layer::is_linear),
            ..Scope::default()
        };
        let undeclared = params::declare(&root, &self.params, &mut scope, diagnostics);

        regions::declare(&root, &mut scope);
        let notes = std::sync::Arc::new(selection::read(&root, &self.only, diagnostics));
        let mut metrics = Vec::from_iter(
            root.named("metrics").iter().filter_map(|it| Some((it.name.clone(), it.formula()?))),
        );

        let mut first = Checker::new(&scope, Kinds::default(), diagnostics);
        first.program.notes = notes.clone();
        for field in definitions.iter().filter(|field| scope.definitions.contains_key(&field.name)) {
            first.check_definition(&field.name, &field.key_place());
        }
        for property in &properties {
            first.check_property(&property.place, self.purpose);
        }
        for (_, place) in &metrics {
            first.check_metric(place);
        }
        Goals::new(&mut first, &goals).check_all(&scenarios);
        for layer in layers.iter().chain(properties.iter().map(|p| &p.settings)) {
            layer.typed(&mut first);
        }
        if diagnostics.is_empty() {
            params::refuse_unread(&undeclared, &first);
            refuse_nothing(&root);
            if layers.iter().map(Layer::init_count).sum::<usize>() * properties.len() > MAX_SHARED_INIT {
                let message = format!(
                    "the shared `init` values, times the properties, exceed the limit of {MAX_SHARED_INIT}"
                );
                root.fail::<()>(Problem::new(message, "give each property the `init` that it needs"));
            }
        }
        diagnostics.finish(&self.source)?;

        properties.retain(|property| !notes.is_left_out(Section::Properties, &property.name));
        metrics.retain(|(name, _)| !notes.is_left_out(Section::Metrics, name));
        let mut second = Checker::new(&scope, first.kinds, diagnostics);
        second.program.notes = notes;
        let lowered =
            lower(&mut second, (&properties, self.purpose), &metrics, &layers, [&goals, &scenarios]);
        diagnostics.finish(&self.source)?;
        lowered.expect("a step that fails reports why");
        let mut program = Program { entities, computed: self.computed.clone(), ..second.program };
        computed::check(&program, &scope, diagnostics);
        diagnostics.finish(&self.source)?;
        program.warnings.extend(live.idle_keys());
        if program.properties.is_empty() && program.scenarios.is_empty() && program.metrics.is_empty() {
            let problem =
                Problem::new("it picks nothing that can be judged", "pick a goal that is in a scenario");
            return Err(problem.error(&Place::flag("only"), &self.source));
        }
        let checked = program.validate(&program.point());
        checked.map_err(|problem| Problem::from(problem).error(&Place::default(), &self.source))?;
        Ok(program)
    }
}

fn property(field: &Field<'_>) -> Option<Written> {
    let (place, settings) = if field.is_table() {
        let table = field.table(&[PROPERTY, SETTINGS, NOTES])?;
        (table.require("formula").and_then(Field::formula), Layer::read(&table))
    } else {
        (field.formula(), Layer::default())
    };
    Some(Written { name: field.name.clone(), place: place?, settings })
}

fn refuse_nothing(root: &Table<'_>) {
    if ["properties", "goals", "metrics"].iter().all(|key| root.named(key).is_empty()) {
        let help = "add a formula under [properties], a goal under [goals], or a number under [metrics]";
        root.fail::<()>(Problem::new("the spec has nothing to check", help));
    }
}

/// Lowers what is judged, and nothing else.
fn lower(
    checker: &mut Checker<'_>,
    (properties, purpose): (&[Written], Purpose),
    metrics: &[(String, Place)],
    layers: &[Layer; 2],
    [goals, scenarios]: [&[Field<'_>]; 2],
) -> Option<()> {
    let formulas: Vec<_> =
        properties.iter().map(|p| checker.check_property(&p.place, purpose)).collect::<Option<_>>()?;
    checker.program.scenarios = Goals::new(checker, goals).scenarios(scenarios, true)?;
    for (name, place) in metrics {
        let (text, value) = (place.formula.as_ref()?.0.to_string(), checker.check_metric(place)?);
        let atom = checker.formula(Formula::Compare(Comparison::AtMost, value, value));
        checker.program.metrics.push(Metric { name: name.clone(), text, value, atom });
    }
    let [spec, flags] = layers.each_ref().map(|layer| layer.typed(checker));
    checker.program.settings = resolve(&[&spec, &flags]);
    for (Written { name, place, settings }, (formula, is_number)) in properties.iter().zip(formulas) {
        let (text, _) = place.formula.as_ref()?;
        let mut settings = resolve(&[&spec, &settings.typed(checker), &flags]);
        if is_number {
            settings.interpolation = Interpolation::Hold;
        }
        let tenses = checker.tenses(formula);
        if !tenses.future {
            let lacks = if tenses.past { "looks only at the past" } else { "has no temporal operator" };
            checker.warn(format!(
                "the property {} {lacks}, so it is judged at one instant only, its start; write G(…) to \
                 require it throughout",
                quoted(name)
            ));
        }
        let property = Property { name: name.clone(), text: text.to_string(), formula, settings, is_number };
        checker.program.properties.push(property);
    }
    Some(())
}
