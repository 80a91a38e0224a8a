//! The bundle reader of the CLI, for JavaScript. `bindings/web` makes it the component's store.

use nightward_bundle::{MOST_UNPACKED_BYTES, Snapshot};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Bundle(Snapshot);

/// What the constructor throws for a file that it will not open.
#[wasm_bindgen]
pub struct Refusal(nightward_bundle::Refusal);

#[wasm_bindgen]
impl Refusal {
    #[wasm_bindgen(getter, js_name = tooLarge)]
    pub fn too_large(&self) -> bool {
        matches!(self.0, nightward_bundle::Refusal::TooLarge(_))
    }

    #[wasm_bindgen(getter)]
    pub fn message(&self) -> String {
        self.0.to_string()
    }
}

#[wasm_bindgen]
impl Bundle {
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: &[u8], max_unpacked_bytes: Option<f64>) -> Result<Bundle, Refusal> {
        let limit = max_unpacked_bytes.map_or(MOST_UNPACKED_BYTES, |limit| MOST_UNPACKED_BYTES.min(limit as u64));
        Snapshot::unzip(bytes, limit).map(Self).map_err(Refusal)
    }

    /// `[path, size, digest]` for each file, as JSON: one string crosses much faster than many.
    pub fn list(&self, folder: &str, suffix: &str) -> Result<String, JsError> {
        let files: Vec<_> =
            self.0.list(folder, suffix).into_iter().map(|file| (file.path, file.size, file.digest)).collect();
        Ok(serde_json::to_string(&files)?)
    }

    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.read(path, 0, u64::MAX).map(<[u8]>::to_vec)
    }

    #[wasm_bindgen(js_name = readRange)]
    pub fn read_range(&self, path: &str, offset: f64, length: f64) -> Option<Vec<u8>> {
        self.0.read(path, offset as u64, length as u64).map(<[u8]>::to_vec)
    }
}
