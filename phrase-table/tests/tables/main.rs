mod corruption;
mod lookup;
mod moses_text;
mod naive;
mod reference;
mod support;
mod training;
