//! Which parts of a message the list signals need.

use crate::lists::{ListSignal, NAMES, Part};

/// What is needed of the values at one path, where all the elements of a list have one path.
#[derive(Default)]
pub(in crate::messages) struct Shape {
    fields: Vec<(Box<str>, u32)>,
    element: Option<u32>,
    /// So many of a list's first elements are kept.
    pub(super) kept: usize,
    /// Whether a list's elements are added up as they come. Those need not be kept.
    pub(super) is_tallied: bool,
    pub(super) is_element: bool,
}

/// A tree of shapes, in which the first is above every path.
pub(in crate::messages) struct Shapes(Vec<Shape>);

impl Default for Shapes {
    fn default() -> Self {
        Self(vec![Shape::default()])
    }
}

impl std::ops::Index<u32> for Shapes {
    type Output = Shape;

    fn index(&self, shape: u32) -> &Shape {
        &self.0[shape as usize]
    }
}

impl Shape {
    pub(super) fn field(&self, name: &str) -> Option<u32> {
        self.fields.iter().find(|(field, _)| **field == *name).map(|&(_, shape)| shape)
    }

    pub(super) fn element(&self, index: usize) -> Option<u32> {
        self.element.filter(|_| index < self.kept)
    }
}

impl Shapes {
    /// Adds what `signal` needs from its list on, and gives the list's shape.
    pub(in crate::messages) fn add(&mut self, signal: &ListSignal) -> u32 {
        let list = self.path(0, &signal.list);
        let has_one_list = signal.parts.iter().filter(|part| **part == Part::Every).count() == 1;
        self.follow(list, &signal.parts, has_one_list);
        list
    }

    /// Adds a list of names, and gives its shape.
    pub(in crate::messages) fn add_names(&mut self, path: &str) -> u32 {
        let names = self.path(0, path);
        self.element(names, usize::MAX);
        names
    }

    fn follow(&mut self, here: u32, parts: &[Part], has_one_list: bool) {
        let Some((part, rest)) = parts.split_first() else { return };
        if let Part::Field(name) | Part::Named(name) = part {
            if let Some(Part::Named(_)) = rest.first() {
                let names = self.field(here, NAMES);
                self.element(names, usize::MAX);
            }
            let field = self.field(here, name);
            self.follow(field, rest, has_one_list);
        }
        let element = match part {
            Part::Field(_) => return,
            Part::Every if rest.is_empty() && has_one_list => {
                self.0[here as usize].is_tallied = true;
                return;
            }
            Part::Index(index) => self.element(here, index.saturating_add(1)),
            _ => self.element(here, usize::MAX),
        };
        if let Part::Where(field, _) = part {
            self.path(element, field);
        }
        self.follow(element, rest, has_one_list);
    }

    fn path(&mut self, from: u32, path: &str) -> u32 {
        path.split('.').fold(from, |shape, field| self.field(shape, field))
    }

    fn field(&mut self, of: u32, name: &str) -> u32 {
        self[of].field(name).unwrap_or_else(|| {
            let field = self.push(Shape::default());
            self.0[of as usize].fields.push((name.into(), field));
            field
        })
    }

    fn element(&mut self, of: u32, kept: usize) -> u32 {
        let element =
            self[of].element.unwrap_or_else(|| self.push(Shape { is_element: true, ..Shape::default() }));
        let list = &mut self.0[of as usize];
        (list.element, list.kept) = (Some(element), list.kept.max(kept));
        element
    }

    fn push(&mut self, shape: Shape) -> u32 {
        self.0.push(shape);
        self.0.len() as u32 - 1
    }
}
