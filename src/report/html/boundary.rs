//! The page of `mine` with two parameters.

use super::figure::{self, Scale, axis, panel};
use super::{page, table, warnings};
use crate::commands::mine::Boundary;
use crate::words::markup;

impl Boundary {
    pub(crate) fn to_html(&self) -> String {
        let pairs = Vec::from_iter(self.pairs.iter().filter_map(|pair| Some((pair.first, pair.second?))));
        let x = Scale::around(self.pairs.iter().map(|pair| pair.first));
        let y = Scale::around(pairs.iter().map(|pair| pair.1));
        let stops =
            Vec::from_iter(pairs.iter().map(|&(first, second)| Scale::point(x.at(first), y.at(second))));
        let mut content = String::new();
        if let [first, .., last] | [first @ last] = &pairs[..] {
            let side = if self.rises { 100.0 } else { 0.0 };
            let [first, last] = [first, last].map(|pair| Scale::point(x.at(pair.0), side));
            content +=
                &figure::shape("area satisfied plain", &format!("M{first}L{}L{last}z", stops.join("L")));
            content += &figure::line(0, &format!("M{}", stops.join("L")));
            content += &figure::shape(
                "dots neutral",
                &String::from_iter(stops.iter().map(|stop| format!("M{stop}h0"))),
            );
        }
        let label =
            format!("<code>{}</code>; every trace is satisfied on the shaded side", markup(&self.params[1]));
        let plot = panel(&label, "height:320px", &y.ticks(6), &content) + &axis(&x.ticks(6), &self.params[0]);
        let (headline, warnings) = (self.headline(), warnings("Warning", self.warnings.iter()));
        let body =
            format!("<h1>{}</h1>{warnings}<section><figure>{plot}</figure></section>", markup(&headline));
        page(&headline, &(body + &table(&self.lines())))
    }
}
