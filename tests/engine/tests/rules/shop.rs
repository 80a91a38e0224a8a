//! A small project in the toy language, for the rules of reach and of carrying.

use nightward_core::api::decide::Decision;
use nightward_engine_tests::{Project, Suite, Test};
use serde_json::Value;

pub const SHOP: &str = "RATE = 7\ndef fee: RATE\ndef tax: 2\ndef spare: 3\n";

pub fn calling(id: &str, file: &str, function: &str) -> Test {
    Test { id: id.into(), calls: vec![(file.into(), function.into())], ..Test::default() }
}

/// Its tests are `fee`, `tax` and `post`. It is approved and committed, after a `run --changed`.
pub fn shop_with(prepare: impl FnOnce(&mut Suite)) -> Suite {
    let mut project = Project::default();
    for (path, text) in [("shop.py", SHOP), ("post.py", "def post: 1\n"), ("test_shop.py", ""), ("test_post.py", "")] {
        project.write(path, text);
    }
    let tests = vec![
        calling("test_shop.py::fee", "shop.py", "fee"),
        calling("test_shop.py::tax", "shop.py", "tax"),
        calling("test_post.py::post", "post.py", "post"),
    ];
    let mut suite = Suite::new(project, tests);
    prepare(&mut suite);
    suite.commit();
    suite.run_changed().unwrap();
    suite.project.review().unwrap();
    suite.project.decide(&[Decision::ApproveAll]).unwrap();
    suite
}

pub fn shop() -> Suite {
    shop_with(|_| {})
}

pub fn edit(suite: &mut Suite, path: &str, old: &str, new: &str) {
    let text = suite.text(path);
    assert!(text.contains(old), "{path} has no {old}");
    suite.project.write(path, text.replacen(old, new, 1));
}

pub fn status(suite: &Suite) -> Value {
    serde_json::from_str(&suite.project.inspect().unwrap().status_json().unwrap()).unwrap()
}
