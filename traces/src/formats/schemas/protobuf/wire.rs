//! The bytes of a protobuf message: a run of field numbers, each with a value.

use crate::limits::MAX_NESTING;

/// What is wrong, to follow "a message that".
pub(super) type Flaw = &'static str;

const MALFORMED: Flaw = "is not valid protobuf";

/// A value before its type is known: bits, or bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Raw<'a> {
    pub(super) wire: u8,
    pub(super) bits: u64,
    pub(super) bytes: &'a [u8],
}

impl Raw<'_> {
    #[inline]
    pub(super) fn of_wire(self, wire: u8) -> Result<Self, Flaw> {
        if self.wire == wire { Ok(self) } else { Err("has a field of another type than its schema says") }
    }
}

/// The bytes that are left.
pub(super) struct Wire<'a>(pub(super) &'a [u8]);

impl<'a> Wire<'a> {
    #[inline]
    fn varint(&mut self) -> Result<u64, Flaw> {
        let mut whole = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first().ok_or(MALFORMED)?;
            whole |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(whole);
            }
        }
        Err(MALFORMED)
    }

    #[inline]
    fn take(&mut self, length: u64) -> Result<&'a [u8], Flaw> {
        self.0.split_off(..length.try_into().map_err(|_| MALFORMED)?).ok_or(MALFORMED)
    }

    /// A value of this wire type, with no number before it.
    #[inline]
    pub(super) fn raw(&mut self, wire: u8) -> Result<Raw<'a>, Flaw> {
        let (bits, bytes) = match wire {
            0 => (self.varint()?, &[][..]),
            1 => (u64::from_le_bytes(*self.take(8)?.first_chunk().ok_or(MALFORMED)?), &[][..]),
            2 => (0, self.varint().and_then(|length| self.take(length))?),
            5 => (u32::from_le_bytes(*self.take(4)?.first_chunk().ok_or(MALFORMED)?).into(), &[][..]),
            _ => return Err(MALFORMED),
        };
        Ok(Raw { wire, bits, bytes })
    }

    /// The next field's number and value.
    #[inline]
    pub(super) fn field(&mut self) -> Result<Option<(u64, Raw<'a>)>, Flaw> {
        if self.0.is_empty() {
            return Ok(None);
        }
        match self.varint()? {
            0..8 => Err(MALFORMED),
            tag if tag & 7 == 3 => Ok(Some((tag >> 3, self.group()?))),
            tag => Ok(Some((tag >> 3, self.raw(tag as u8 & 7)?))),
        }
    }

    /// A group is the older form of a nested message, with a tag at its end in place of a length.
    fn group(&mut self) -> Result<Raw<'a>, Flaw> {
        let (start, mut depth) = (self.0, 1);
        while depth <= MAX_NESTING {
            let bytes = &start[..start.len() - self.0.len()];
            match self.varint()? as u8 & 7 {
                3 => depth += 1,
                4 if depth == 1 => return Ok(Raw { wire: 2, bits: 0, bytes }),
                4 => depth -= 1,
                wire => drop(self.raw(wire)?),
            }
        }
        Err(MALFORMED)
    }
}
