//! The pages of some row groups, for the Arrow reader. Those of the clock go through [`snappy`].

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

use super::snappy;
use super::stored::Stored;

#[derive(Clone)]
pub(super) struct Groups {
    pub(super) bytes: Arc<Stored>,
    pub(super) metadata: Arc<ParquetMetaData>,
    pub(super) numbers: Range<usize>,
    /// The leaf that has the times.
    pub(super) clock: Option<usize>,
}

impl RowGroups for Groups {
    fn num_rows(&self) -> usize {
        self.row_groups().map(|group| group.num_rows() as usize).sum()
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(Column { left: self.clone(), leaf }))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups()[self.numbers.clone()].iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

/// One leaf, a row group at a time.
struct Column {
    left: Groups,
    leaf: usize,
}

impl Column {
    fn pages(&self, group: &RowGroupMetaData) -> Result<Box<dyn PageReader>> {
        let pages = |chunk| {
            SerializedPageReader::new(self.left.bytes.clone(), chunk, group.num_rows() as usize, None)
        };
        let chunk = group.column(self.leaf);
        Ok(if self.left.clock == Some(self.leaf) && chunk.compression() == Compression::SNAPPY {
            let as_stored =
                chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
            Box::new(Times(pages(&as_stored)?))
        } else {
            Box::new(pages(chunk)?)
        })
    }
}

impl Iterator for Column {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left.numbers.next().map(|number| self.pages(self.left.metadata.row_group(number)))
    }
}

impl PageIterator for Column {}

/// It gets pages as they are stored.
struct Times(SerializedPageReader<Stored>);

fn decompressed(mut page: Page) -> Result<Page> {
    let (bytes, plain) = match &mut page {
        Page::DataPageV2 { is_compressed: false, .. } => return Ok(page),
        Page::DataPageV2 {
            buf, def_levels_byte_len: definitions, rep_levels_byte_len: repetitions, ..
        } => (buf, *definitions as usize + *repetitions as usize),
        Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
    };
    let whole = bytes.split_at_checked(plain).and_then(|(levels, values)| {
        let mut whole = levels.to_vec();
        // A page of nulls may have no stream at all.
        (values.is_empty() || snappy::decompress(values, &mut whole).is_some()).then_some(whole)
    });
    *bytes = Bytes::from(whole.ok_or_else(|| ParquetError::General("a page is not valid Snappy".into()))?);
    Ok(page)
}

impl Iterator for Times {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Times {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.0.get_next_page()?.map(decompressed).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }

    /// A slice that begins after the pages which use the dictionary then never decodes it.
    fn supports_deferred_dictionary(&self) -> bool {
        self.0.supports_deferred_dictionary()
    }

    fn take_deferred_dictionary(&mut self) -> Result<Option<Page>> {
        self.0.take_deferred_dictionary()?.map(decompressed).transpose()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.0.at_record_boundary()
    }
}
