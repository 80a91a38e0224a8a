//! Work that runs on Node's thread pool, and errors as JavaScript sees them.

use napi::bindgen_prelude::{AsyncTask, JsObjectValue, ToNapiValue, TypeName};
use napi::{Env, JsValue, Task, ValueType, sys};
use nightward_runtime::{Error, Result};

pub trait Answer: ToNapiValue + Send + 'static {}

impl<T: ToNapiValue + Send + 'static> Answer for T {}

pub struct Job<T>(Option<Box<dyn FnOnce() -> Result<T> + Send>>);

pub type Promise<T> = AsyncTask<Job<T>>;

pub fn promise<T: Answer>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Promise<T> {
    AsyncTask::new(Job(Some(Box::new(work))))
}

impl<T: Answer> Task for Job<T> {
    type Output = Result<T>;
    type JsValue = Resolved<T>;

    fn compute(&mut self) -> napi::Result<Result<T>> {
        self.0.take().map(|work| work()).ok_or_else(|| napi::Error::from_reason("a job runs only once"))
    }

    fn resolve(&mut self, env: Env, outcome: Result<T>) -> napi::Result<Resolved<T>> {
        outcome.map(Resolved).map_err(|error| throw(&env, error))
    }
}

/// napi wants a task's result to name its type, which JSON values do not.
pub struct Resolved<T>(T);

impl<T> TypeName for Resolved<T> {
    fn type_name() -> &'static str {
        "unknown"
    }

    fn value_type() -> ValueType {
        ValueType::Unknown
    }
}

impl<T: ToNapiValue> ToNapiValue for Resolved<T> {
    unsafe fn to_napi_value(env: sys::napi_env, resolved: Self) -> napi::Result<sys::napi_value> {
        // SAFETY: the caller's promises are passed on as they are.
        unsafe { T::to_napi_value(env, resolved.0) }
    }
}

/// An `Error` with the engine's `kind` and `hint` on it.
pub fn throw(env: &Env, error: Error) -> napi::Error {
    let build = || {
        let mut object = env.create_error(napi::Error::from_reason(error.message))?;
        object.set_named_property("kind", error.kind.name())?;
        error.hint.map(|hint| object.set_named_property("hint", hint)).transpose()?;
        Ok(napi::Error::from(object.to_unknown()))
    };
    build().unwrap_or_else(|failure| failure)
}
