//! The same value in a neighbouring type, which tests seldom think of.

use fastrand::Rng;

use crate::evidence::calls::node::{Kind, Node};

fn call(callee: Node, argument: Node) -> Node {
    Node::of(Kind::Call, vec![callee, argument])
}

fn imported(name: &str, argument: Node) -> Node {
    call(Node::leaf(Kind::Import, name), argument)
}

pub fn neighbour(node: &Node, rng: &mut Rng) -> Node {
    let as_text = Node::leaf(Kind::Str, &node.text);
    let with_kind = |kind| Node { kind, ..node.clone() };
    let choices = match node.kind {
        _ if rng.usize(..4) == 0 => vec![
            Node::leaf(Kind::None, ""),
            Node::leaf(Kind::Str, ""),
            Node::leaf(Kind::Int, 0),
            Node::leaf(Kind::Bool, "True"),
            Node::of(Kind::List, Vec::new()),
            Node::of(Kind::Dict, Vec::new()),
            Node::of(Kind::List, vec![node.clone()]),
            Node::of(Kind::Tuple, vec![node.clone()]),
        ],
        Kind::Str => match node.text.parse::<i64>() {
            Ok(number) => vec![Node::leaf(Kind::Int, number), with_kind(Kind::Bytes)],
            Err(_) => vec![with_kind(Kind::Bytes), imported("pathlib:Path", as_text)],
        },
        Kind::Bytes => vec![as_text, call(Node::leaf(Kind::Name, "bytearray"), node.clone())],
        Kind::Int | Kind::Float => vec![
            Node::float(node.number().unwrap_or_default()),
            as_text.clone(),
            as_text.clone(),
            imported("decimal:Decimal", as_text.clone()),
            imported("fractions:Fraction", as_text),
        ],
        Kind::List | Kind::Tuple | Kind::Set => vec![
            with_kind(Kind::List),
            with_kind(Kind::Tuple),
            with_kind(Kind::Set),
            call(Node::leaf(Kind::Name, "iter"), node.clone()),
        ],
        Kind::Dict => vec![imported("collections:OrderedDict", node.clone())],
        Kind::Call if ["datetime", "time"].contains(&node.last_name()) => vec![with_zone(node, rng)],
        _ => Vec::new(),
    };
    rng.choice(choices).unwrap_or_else(|| node.clone())
}

fn with_zone(moment: &Node, rng: &mut Rng) -> Node {
    let hours = Node::keyword("hours", Node::leaf(Kind::Int, rng.i32(-1..2) * 9));
    let zone = imported("datetime:timezone", imported("datetime:timedelta", hours));
    let mut moment = moment.clone();
    moment.parts.retain(|part| part.kind != Kind::Keyword || part.text != "tzinfo");
    moment.parts.push(Node::keyword("tzinfo", zone));
    moment
}
