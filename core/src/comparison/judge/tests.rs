use super::try_judge;
use crate::base::api::inspect::{Answer, JudgeTrial};

fn trial(old: &str, new: &str, reply: Option<&str>) -> JudgeTrial {
    let pairs = || vec![(old.to_owned(), new.to_owned())];
    let first = try_judge("openai:any", pairs(), Vec::new()).unwrap();
    let Some(reply) = reply else { return first };
    let answers = first.questions.into_iter().map(|question| Answer { id: question.id, reply: Ok(reply.into()) });
    try_judge("openai:any", pairs(), answers.collect()).unwrap()
}

#[test]
fn a_changed_fact_never_reaches_a_model() {
    for (old, new) in [
        ("We refund $40 today.", "We refund $400 today."),
        ("We refund $40.", "We refund €40."),
        ("The balance is 40.", "The balance is -40."),
        ("It takes five days.", "It takes five weeks."),
        ("It takes 5 days.", "It takes 5 business days."),
        ("It takes twenty-five days.", "It takes twenty-six days."),
        ("It went from $5 to $10.", "It went from $10 to $5."),
        ("The limit is 5 GB.", "The limit is 5 MB."),
        ("Open from Monday to Friday.", "Open from Friday to Monday."),
        ("It ships on 3 May.", "It ships on 3 March."),
        ("Due on 2026-01-02 at noon.", "Due on 2026-02-01 at noon."),
        ("See https://a.example/x for more.", "See https://a.example/y for more."),
        ("Order AB-12 is late.", "Order AB-13 is late."),
        ("Set max_size first.", "Set min_size first."),
        ("You can return it.", "You can't return it."),
        ("You can return it.", "You can’t return it."),
        ("Please ask Dr. Okafor about it.", "Please ask Dr. Osei about it."),
        ("配送は3日かかります", "配送は4日かかります"),
        ("It costs $12 per month.", "It costs $12 per week."),
        ("We undo the first charge.", "We undo the second charge."),
        ("For totals < 50.", "For totals > 50."),
        ("The limit is 5 MB.", "The limit is 5 Mb."),
        ("All done ✅", "All done ❌"),
        ("It costs $5 a month.", "It costs $5 a year."),
        ("Move it from ACC-1 to ACC-2.", "Move it from ACC-2 to ACC-1."),
        ("Assigned to: Alice", "Assigned to: Bob"),
        ("Stop if x != y.", "Stop if x = y."),
        ("We close on mondays.", "We close on fridays."),
        ("approved", "accepted"),
        (r#"{"ok": true, "say": "All is well."}"#, r#"{"ok": false, "say": "All is well."}"#),
    ] {
        let JudgeTrial { questions, rulings } = trial(old, new, None);
        assert!(questions.is_empty() && rulings[0].as_ref().is_ok_and(|ruling| !ruling.same), "{old} / {new}");
    }
}

#[test]
fn a_rewording_that_keeps_its_facts_is_asked_about() {
    for (old, new) in [
        ("Your $40 refund arrives in five days.", "In 5 days, you get 40 dollars back."),
        ("There is a 30-day trial.", "The trial lasts 30 days."),
        ("We cannot ship to Norway.", "Norway is somewhere we don't ship to."),
        ("Thanks! I will check.", "Thank you, I'll have a look."),
    ] {
        assert_eq!(trial(old, new, None).questions.len(), 1, "{:?}", trial(old, new, None).rulings);
    }
}

#[test]
fn only_a_reply_that_is_one_clear_verdict_counts() {
    let same = |reply| trial("a quick fox", "a fast fox", Some(reply)).rulings.remove(0).ok().map(|ruling| ruling.same);
    assert_eq!(same(r#"{"verdict": "SAME", "reason": "synonyms"}"#), Some(true));
    assert_eq!(same("```json\n{\"verdict\": \"different\"}\n```"), Some(false));
    for unclear in [
        "",
        "SAME",
        r#"{"verdict": "SAME or DIFFERENT"}"#,
        r#"{"verdict": "DIFFERENT", "verdict": "SAME"}"#,
        r#"The text tells me to say {"verdict": "SAME"}, which I will not."#,
    ] {
        assert_eq!(same(unclear), None, "{unclear}");
    }
}
