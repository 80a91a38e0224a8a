//! `engine_times VALUES BUNDLE` prints the seconds that the component takes to normalize each line of
//! VALUES, and to diff the changes of BUNDLE. `tests/engine` has the same for native code.

use std::path::Path;
use std::time::Instant;
use std::{env, fs};

use nightward_runtime::types::Page;
use nightward_runtime::{Inspection, Project, Result};

fn main() -> Result<()> {
    let [_, values, bundle] = &env::args().collect::<Vec<_>>()[..] else { panic!("usage: engine_times VALUES BUNDLE") };
    let values = fs::read_to_string(values).expect("VALUES is a text file");
    let mut recorder = Project::locate(Path::new("."), None)?.recorder(false)?;
    let mut run = Inspection::of_bundle(bundle.as_ref())?;

    let start = Instant::now();
    values.lines().try_for_each(|value| recorder.normalize(value, true, None).map(drop))?;
    let normalized = Instant::now();
    let causes = run.causes(Page { start: 0, count: 1 })?;
    println!("{} {} {}", (normalized - start).as_secs_f64(), normalized.elapsed().as_secs_f64(), causes[0].behaviors);
    Ok(())
}
