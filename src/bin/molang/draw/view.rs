//! The camera, and how it frames a scene.

use super::{Blend, Polygon, Vector, dot};

/// The picture's longer side, and the least that its shorter one may be, in pixels.
const LONGEST: f32 = 512.0;
const SHORTEST: f32 = 256.0;
/// The share of the picture that the scene fills.
const FILL: f32 = 0.92;

const SKY: Vector = [0.45, 0.56, 0.68];
const NIGHT: Vector = [0.0, 0.0, 0.0];

/// What the camera must cover, over all frames.
pub struct Bounds {
    /// Along the camera's right and up, and then the world's x and z.
    low: [f32; 4],
    high: [f32; 4],
    is_all_light: bool,
}

impl Bounds {
    pub const EMPTY: Self = Self {
        low: [f32::MAX; 4],
        high: [f32::MIN; 4],
        is_all_light: true,
    };

    pub fn cover(&mut self, polygons: &[Polygon]) {
        let is_light =
            |polygon: &Polygon| matches!(polygon.paint.blend, Blend::Add | Blend::Backdrop);
        self.is_all_light &= polygons.iter().all(is_light);
        for corner in polygons.iter().flat_map(Polygon::corners) {
            let places = [
                dot(corner, View::RIGHT),
                dot(corner, View::UP),
                corner[0],
                corner[2],
            ];
            for (axis, place) in places.into_iter().enumerate() {
                self.low[axis] = self.low[axis].min(place);
                self.high[axis] = self.high[axis].max(place);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.low[0] > self.high[0]
    }

    /// Whether everything in it adds light, and so needs a dark ground.
    pub fn is_all_light(&self) -> bool {
        self.is_all_light
    }

    /// The least and the greatest x and z.
    pub fn ground(&self) -> [[f32; 2]; 2] {
        [self.low, self.high].map(|[_, _, x, z]| [x, z])
    }
}

pub struct View {
    pub(super) size: [usize; 2],
    pub(super) background: Vector,
    centre: [f32; 2],
    /// Pixels to a unit of the world.
    zoom: f32,
}

impl View {
    /// The camera's axes: it is turned 37 degrees aside, and looks 23 degrees down.
    pub const RIGHT: Vector = [-0.8, 0.0, 0.6];
    pub const UP: Vector = [3.0 / 13.0, 12.0 / 13.0, 4.0 / 13.0];
    /// From the scene to the camera.
    pub const BACK: Vector = [-7.2 / 13.0, 5.0 / 13.0, -9.6 / 13.0];

    pub fn framing(bounds: &Bounds) -> Self {
        let extent = [0, 1].map(|axis| (bounds.high[axis] - bounds.low[axis]).clamp(1e-3, 1e30));
        let longest = extent[0].max(extent[1]);
        Self {
            size: extent.map(|side| (side / longest * LONGEST).max(SHORTEST) as usize),
            background: if bounds.is_all_light { NIGHT } else { SKY },
            centre: [0, 1].map(|axis| bounds.low[axis].midpoint(bounds.high[axis])),
            zoom: LONGEST * FILL / longest,
        }
    }

    /// A direction as pixels to the right, down, and towards the camera.
    pub(super) fn direction(&self, direction: Vector) -> Vector {
        let [right, up, back] = [Self::RIGHT, Self::UP, Self::BACK].map(|a| dot(direction, a));
        [right, -up, back].map(|length| length * self.zoom)
    }

    /// Likewise for a point, from the picture's top left.
    pub(super) fn point(&self, point: Vector) -> Vector {
        let [x, y, nearness] = self.direction(point);
        [
            x - self.centre[0] * self.zoom + self.size[0] as f32 / 2.0,
            y + self.centre[1] * self.zoom + self.size[1] as f32 / 2.0,
            nearness,
        ]
    }
}
