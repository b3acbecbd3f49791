//! A cursor over simd-json's tape. It treats `[]` and `{}` alike, because PHP writes an empty map as `[]`.

use simd_json::StaticNode;
use simd_json::value::tape::Node;

/// A value with all that is nested in it. An absent value is empty.
#[derive(Clone, Copy, Default)]
pub(super) struct Json<'a>(pub &'a [Node<'a>]);

impl<'a> Json<'a> {
    #[inline]
    fn take(nodes: &mut &'a [Node<'a>]) -> Option<Self> {
        let nested = match *nodes.first()? {
            Node::Object { count, .. } | Node::Array { count, .. } => count,
            _ => 0,
        };
        nodes.split_off(..=nested).map(Self)
    }

    /// An object's keys and values, or an array's values with empty keys.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        let (keyed, mut nodes) = (self.is_object(), self.0.get(1..).unwrap_or_default());
        std::iter::from_fn(move || {
            let key = if keyed { Self(nodes.split_off(..1)?).text()? } else { "" };
            Some((key, Self::take(&mut nodes)?))
        })
    }

    #[inline]
    pub fn values(self) -> impl Iterator<Item = Self> + Clone {
        self.members().map(|(_, value)| value)
    }

    /// The values of these keys, in one pass.
    #[inline(always)]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut found = [Self::default(); N];
        for (key, value) in self.members() {
            for (slot, wanted) in found.iter_mut().zip(keys) {
                if key == wanted {
                    *slot = value;
                }
            }
        }
        found
    }

    #[inline]
    pub fn get(self, key: &str) -> Self {
        self.members().find(|member| member.0 == key).map_or_else(Self::default, |member| member.1)
    }

    #[inline]
    pub fn is_object(self) -> bool {
        matches!(self.0.first(), Some(Node::Object { .. }))
    }

    #[inline]
    pub fn is_collection(self) -> bool {
        matches!(self.0.first(), Some(Node::Object { .. } | Node::Array { .. }))
    }

    /// Neither missing nor null.
    #[inline]
    pub fn exists(self) -> bool {
        !matches!(self.0.first(), None | Some(Node::Static(StaticNode::Null)))
    }

    #[inline]
    pub fn text(self) -> Option<&'a str> {
        if let Some(&Node::String(text)) = self.0.first() { Some(text) } else { None }
    }

    /// Also accepts `11.0` and `"11"`, which is how data-frame tools write `11` back.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match *self.0.first()? {
            Node::Static(StaticNode::I64(value)) => Some(value),
            Node::Static(StaticNode::U64(value)) => value.try_into().ok(),
            _ => self.float().filter(|value| value.fract() == 0.0 && value.abs() < 9e15).map(|value| value as i64),
        }
    }

    pub fn float(self) -> Option<f64> {
        match *self.0.first()? {
            Node::Static(StaticNode::F64(value)) => Some(value),
            Node::Static(StaticNode::I64(value)) => Some(value as f64),
            Node::Static(StaticNode::U64(value)) => Some(value as f64),
            _ => self.text()?.parse().ok().filter(|value: &f64| value.is_finite()),
        }
    }

    /// Compact JSON with the same keys in the same order.
    pub fn write(self, out: &mut String) {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self.0.first() {
            None => out.push_str("null"),
            Some(Node::String(text)) => out.push_str(&quoted(text)),
            Some(Node::Static(value)) => out.push_str(&value.to_string()),
            Some(_) => {
                out.push(if self.is_object() { '{' } else { '[' });
                for (index, (key, value)) in self.members().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    if self.is_object() {
                        out.extend([&quoted(key), ":"]);
                    }
                    value.write(out);
                }
                out.push(if self.is_object() { '}' } else { ']' });
            }
        }
    }
}
