//! One row of a catalog query.

use std::borrow::Cow;
use std::error::Error;

use discovery_core::structure::Options;
use tokio_postgres::types::{FromSql, Type};

use crate::charset::Charset;
use crate::objects::acl::Acl;

#[derive(Clone)]
pub(crate) struct Row {
    pub fields: tokio_postgres::Row,
    pub charset: Charset,
}

impl Row {
    /// For any type but text.
    pub fn get<'r, T: FromSql<'r>>(&'r self, index: usize) -> anyhow::Result<T> {
        Ok(self.fields.try_get(index)?)
    }

    /// For the type `"char"`, in which the catalog writes kinds.
    pub fn letter(&self, index: usize) -> anyhow::Result<u8> {
        self.get(index).map(i8::cast_unsigned)
    }

    pub fn text(&self, index: usize) -> anyhow::Result<Cow<'_, str>> {
        Ok(self.decode(self.get(index)?))
    }

    pub fn optional_text(&self, index: usize) -> anyhow::Result<Option<String>> {
        Ok(self.get::<Option<_>>(index)?.map(|text| self.decode(text).into()))
    }

    pub fn texts(&self, index: usize) -> anyhow::Result<Vec<String>> {
        Ok(self.get::<Vec<_>>(index)?.into_iter().map(|text| self.decode(text).into()).collect())
    }

    pub fn optional_texts(&self, index: usize) -> anyhow::Result<Vec<Option<String>>> {
        let decode = |text: Option<_>| text.map(|text| self.decode(text).into());
        Ok(self.get::<Vec<_>>(index)?.into_iter().map(decode).collect())
    }

    pub fn acl(&self, index: usize) -> anyhow::Result<Option<Acl>> {
        let is_set = self.get::<Option<Vec<Undecoded>>>(index)?.is_some();
        is_set.then(|| Ok(Acl::parse(&self.texts(index)?))).transpose()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.columns().iter().map(tokio_postgres::Column::name)
    }

    /// Text, or else `yes` for a flag that is set.
    pub fn option(&self, index: usize) -> anyhow::Result<Option<String>> {
        if *self.fields.columns()[index].type_() != Type::BOOL {
            return self.optional_text(index);
        }
        Ok((self.get::<Option<bool>>(index)? == Some(true)).then(|| "yes".into()))
    }

    /// The columns from this one on, by their names.
    pub fn options(&self, first: usize) -> anyhow::Result<Options> {
        let named = |(index, name): (usize, &str)| {
            Some(self.option(index).transpose()?.map(|it| (name.into(), it)))
        };
        self.names().enumerate().skip(first).filter_map(named).collect()
    }

    fn decode<'r>(&self, Undecoded(bytes): Undecoded<'r>) -> Cow<'r, str> {
        self.charset.decode(bytes)
    }
}

struct Undecoded<'r>(&'r [u8]);

impl<'r> FromSql<'r> for Undecoded<'r> {
    fn from_sql(_: &Type, bytes: &'r [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(ty: &Type) -> bool {
        <&str>::accepts(ty)
    }
}
