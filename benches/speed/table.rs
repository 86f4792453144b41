//! The results, as a Markdown table that also lines up in a terminal.

use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) enum Figure {
    Time(Duration),
    Kibibytes(u64),
}

impl From<Duration> for Figure {
    fn from(time: Duration) -> Self {
        Self::Time(time)
    }
}

impl Figure {
    fn amount(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64() * 1000.0,
            Self::Kibibytes(size) => size as f64 / 1024.0,
        }
    }

    fn show(self) -> String {
        match self {
            Self::Time(_) => format!("{:.2} ms", self.amount()),
            Self::Kibibytes(_) => format!("{:.1} MiB", self.amount()),
        }
    }
}

pub(crate) struct Row {
    name: String,
    figure: Figure,
    baseline: Option<(&'static str, Figure)>,
    target: Option<f64>,
}

impl Row {
    pub(crate) fn new(name: impl Into<String>, figure: impl Into<Figure>) -> Self {
        Self { name: name.into(), figure: figure.into(), baseline: None, target: None }
    }

    pub(crate) fn against(self, name: &'static str, baseline: impl Into<Figure>) -> Self {
        Self { baseline: Some((name, baseline.into())), ..self }
    }

    /// The highest ratio to the baseline that will do.
    pub(crate) fn target(self, ratio: f64) -> Self {
        Self { target: Some(ratio), ..self }
    }

    fn cells(&self) -> [String; 5] {
        let ratio = self.baseline.map(|(_, baseline)| self.figure.amount() / baseline.amount());
        let verdict = |(ratio, target): (f64, f64)| {
            format!("{target:.2}x, {}", if ratio <= target { "met" } else { "MISSED" })
        };
        [
            Some(self.name.clone()),
            Some(self.figure.show()),
            self.baseline.map(|(name, baseline)| format!("{} ({name})", baseline.show())),
            ratio.map(|ratio| format!("{ratio:.2}x")),
            ratio.zip(self.target).map(verdict),
        ]
        .map(Option::unwrap_or_default)
    }
}

pub(crate) fn render(rows: &[Row]) -> String {
    let mut lines = vec![["Measure", "Median", "Baseline", "Ratio", "Target"].map(str::to_owned)];
    lines.extend(rows.iter().map(Row::cells));
    let widths: [usize; 5] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].len()).fold(0, usize::max)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let render_line = |line: &[String; 5]| {
        let cells = line.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    lines.iter().map(render_line).collect()
}
