/// The price in cents of posting a letter, if it is light enough to be one.
pub fn postage(grams: u32) -> Option<u32> {
    match grams {
        0..=100 => Some(95),
        ..=2000 => Some(160 + grams / 500 * 55),
        _ => None,
    }
}
