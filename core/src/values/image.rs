//! Images as pixels: what two of them have in common, however they were encoded.

use std::io::Cursor;

use foldhash::HashMap;
use image::codecs::jpeg::JpegDecoder;
use image::codecs::png::{PngDecoder, PngEncoder};
use image::metadata::Orientation;
use image::{ColorType, ExtendedColorType, ImageDecoder, ImageEncoder};

use crate::base::hash::Digest;
use crate::base::limits;

/// Red, green, blue and opacity.
pub type Pixel = [u8; 4];

const CLEAR: Pixel = [0; 4];
const PNG_START: &[u8] = b"\x89PNG\r\n\x1a\n";
const JPEG_START: &[u8] = b"\xff\xd8\xff";

pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Row by row.
    pub pixels: Vec<Pixel>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
}

/// How one image differs from another.
#[derive(Clone, Debug, PartialEq)]
pub enum PixelChange {
    /// Widths and heights.
    Resized {
        old: [u32; 2],
        new: [u32; 2],
    },
    /// Only the encoding differs.
    Unchanged,
    Repainted(Repaint),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repaint {
    pub count: u64,
    pub total: u64,
    /// The smallest that holds every pixel that differs.
    pub area: Area,
    /// The most by which one channel of one pixel differs.
    pub distance: u8,
    /// The old and the new colour, if over half of the pixels that differ have them.
    pub mostly: Option<[Pixel; 2]>,
}

pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    if bytes.starts_with(PNG_START) {
        Some("image/png")
    } else if bytes.starts_with(JPEG_START) {
        Some("image/jpeg")
    } else {
        None
    }
}

impl Image {
    /// None for what eight bits a channel cannot hold whole: an animation, a deeper or a turned image, or no image at all.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(PNG_START) {
            let decoder = PngDecoder::new(Cursor::new(bytes)).ok()?;
            if decoder.is_apng().ok()? { None } else { Self::read(decoder) }
        } else if bytes.starts_with(JPEG_START) {
            Self::read(JpegDecoder::new(Cursor::new(bytes)).ok()?)
        } else {
            None
        }
    }

    fn read(mut decoder: impl ImageDecoder) -> Option<Self> {
        let ((width, height), colors) = (decoder.dimensions(), decoder.color_type());
        if u64::from(width) * u64::from(height) > limits::PIXELS
            || decoder.orientation().ok()? != Orientation::NoTransforms
        {
            return None;
        }
        let mut samples = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut samples).ok()?;
        // Encoders are free to change the colour of what cannot be seen.
        let seen = |pixel: Pixel| if pixel[3] == 0 { CLEAR } else { pixel };
        let pixels = match colors {
            ColorType::L8 => samples.iter().map(|&grey| [grey, grey, grey, u8::MAX]).collect(),
            ColorType::La8 => {
                samples.as_chunks().0.iter().map(|&[grey, alpha]| seen([grey, grey, grey, alpha])).collect()
            }
            ColorType::Rgb8 => {
                samples.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, u8::MAX]).collect()
            }
            ColorType::Rgba8 => samples.as_chunks().0.iter().map(|&pixel| seen(pixel)).collect(),
            _ => return None,
        };
        Some(Self { width, height, pixels })
    }

    pub fn filled(width: u32, height: u32, colour: Pixel) -> Self {
        Self { width, height, pixels: vec![colour; width as usize * height as usize] }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.pixels.as_flattened())
    }

    pub fn png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let encoder = PngEncoder::new(&mut bytes);
        let written =
            encoder.write_image(self.pixels.as_flattened(), self.width, self.height, ExtendedColorType::Rgba8);
        written.map_or(Vec::new(), |()| bytes)
    }

    pub fn at(&self, x: u32, y: u32) -> Option<Pixel> {
        if x < self.width && y < self.height { Some(self.pixels[self.index(x, y)]) } else { None }
    }

    pub fn set(&mut self, x: u32, y: u32, pixel: Pixel) {
        if x < self.width && y < self.height {
            let index = self.index(x, y);
            self.pixels[index] = pixel;
        }
    }

    fn index(&self, x: u32, y: u32) -> usize {
        y as usize * self.width as usize + x as usize
    }

    pub fn change_to(&self, new: &Self) -> PixelChange {
        /// A photograph has a pair for nearly every pixel, and none of them matters.
        const MOST_PAIRS: usize = 1 << 16;
        if (self.width, self.height) != (new.width, new.height) {
            return PixelChange::Resized { old: [self.width, self.height], new: [new.width, new.height] };
        }
        let (mut count, mut distance, mut pairs) = (0, 0, HashMap::<[Pixel; 2], u64>::default());
        let (mut left, mut top, mut right, mut bottom) = (u32::MAX, u32::MAX, 0, 0);
        for (index, (old, new)) in self.pixels.iter().zip(&new.pixels).enumerate().filter(|(_, (old, new))| old != new)
        {
            let (x, y) = (index as u32 % self.width, index as u32 / self.width);
            (left, top, right, bottom) = (left.min(x), top.min(y), right.max(x), bottom.max(y));
            distance = old.iter().zip(new).map(|(old, new)| old.abs_diff(*new)).fold(distance, u8::max);
            count += 1;
            if pairs.len() < MOST_PAIRS || pairs.contains_key(&[*old, *new]) {
                *pairs.entry([*old, *new]).or_default() += 1;
            }
        }
        if count == 0 {
            return PixelChange::Unchanged;
        }
        PixelChange::Repainted(Repaint {
            count,
            total: self.pixels.len() as u64,
            area: Area { left, top, width: right - left + 1, height: bottom - top + 1 },
            distance,
            mostly: pairs.into_iter().find(|&(_, pixels)| pixels * 2 > count).map(|(pair, _)| pair),
        })
    }
}
