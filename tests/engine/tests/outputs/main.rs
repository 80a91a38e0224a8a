//! What people and agents read, shown whole: reviews, causes, diagnoses and refusals.
//!
//! After a change of wording, `UPDATE_EXPECT=1` rewrites the expected texts. The assertions beside
//! them state the promises, and are never rewritten.

mod approving;
mod causes;
mod conflicts;
mod cuts;
mod depths;
mod doctor;
mod evidence;
mod files;
mod guards;
mod ledger;
mod objects;
mod policy;
mod rejections;
mod reviews;
mod rules;
mod steps;
mod unseen;
