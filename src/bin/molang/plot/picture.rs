//! A chart as an SVG or a PNG.

use std::error::Error;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::axis::Axis;
use super::chart::{Chart, PENS};

// Sizes are in pixels, and large because plotters draws on whole pixels without smoothing.
const WIDTH: u32 = 1600;
const PLOT_HEIGHT: u32 = 880;
const MARGIN: u32 = 32;
const LEGEND_ROW: u32 = 40;
const DIGIT_WIDTH: u32 = 16;
const FONT: (&str, u32) = ("sans-serif", 30);

#[derive(Clone, Copy)]
pub enum Kind {
    Svg,
    Png,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

/// The bytes of the file.
pub fn draw(chart: &Chart, kind: Kind) -> Result<Vec<u8>, Box<dyn Error>> {
    plotters::style::register_font(
        FONT.0,
        FontStyle::Normal,
        epaint_default_fonts::UBUNTU_LIGHT,
    )
    .map_err(|_| "the built-in font is damaged")?;
    let height: u32 = PLOT_HEIGHT + LEGEND_ROW * chart.curves.len() as u32 + MARGIN;
    match kind {
        Kind::Svg => {
            let mut svg: String = String::new();
            paint(
                chart,
                kind,
                SVGBackend::with_string(&mut svg, (WIDTH, height)),
            )?;
            Ok(svg.into_bytes())
        }
        Kind::Png => {
            let mut pixels: Vec<u8> = vec![0; (WIDTH * height * 3) as usize];
            paint(
                chart,
                kind,
                BitMapBackend::with_buffer(&mut pixels, (WIDTH, height)),
            )?;
            let mut file: Vec<u8> = Vec::new();
            let mut encoder: png::Encoder<_> = png::Encoder::new(&mut file, WIDTH, height);
            encoder.set_color(png::ColorType::Rgb);
            encoder.write_header()?.write_image_data(&pixels)?;
            Ok(file)
        }
    }
}

fn paint<B: DrawingBackend>(chart: &Chart, kind: Kind, backend: B) -> DrawResult<(), B> {
    let page: DrawingArea<B, Shift> = backend.into_drawing_area();
    page.fill(&WHITE)?;
    // Below the plot, the legend hides no curve.
    let (top, legend): (DrawingArea<B, Shift>, DrawingArea<B, Shift>) =
        page.split_vertically(PLOT_HEIGHT);
    let left: u32 = label_width(&chart.y).max(label_width(&chart.x) / 2) + DIGIT_WIDTH;
    let mut plot: ChartContext<B, Cartesian2d<Axis, Axis>> = ChartBuilder::on(&top)
        .margin(MARGIN)
        .margin_right(MARGIN + label_width(&chart.x) / 2)
        .margin_bottom(MARGIN / 2)
        .x_label_area_size(84)
        .y_label_area_size(left)
        .build_cartesian_2d(chart.x, chart.y)?;
    plot.configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.12))
        .x_label_formatter(&|&tick| chart.x.label(tick))
        .y_label_formatter(&|&tick| chart.y.label(tick))
        .x_desc(&chart.input)
        .set_all_tick_mark_size(8)
        .label_style(FONT)
        .draw()?;

    for ((curve, pen), row) in chart.curves.iter().zip(&PENS).zip(0..) {
        let [red, green, blue]: [u8; 3] = pen.rgb;
        let stroke: ShapeStyle = RGBColor(red, green, blue).stroke_width(4);
        // In a bitmap, plotters draws a sharp corner as a spike that overshoots the data.
        let joined: usize = match kind {
            Kind::Svg => curve.points.len(),
            Kind::Png => 2,
        };
        plot.draw_series(
            curve
                .points
                .windows(joined)
                .map(|points| PathElement::new(points, stroke)),
        )?;
        let (x, y): (i32, i32) = ((MARGIN + left) as i32, row * LEGEND_ROW as i32);
        legend.draw(&PathElement::new([(x, y + 14), (x + 40, y + 14)], stroke))?;
        legend.draw(&Text::new(curve.label.as_str(), (x + 54, y + 4), FONT))?;
    }
    page.present()
}

fn label_width(axis: &Axis) -> u32 {
    let lengths = axis.ticks().into_iter().map(|tick| axis.label(tick).len());
    lengths.max().unwrap_or(0) as u32 * DIGIT_WIDTH
}
