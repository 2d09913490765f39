//! Formats that are recognised only to say how to convert them.

use super::Format;
use crate::error::Result;
use crate::input::{Handle, Location};
use crate::reader::{Events, Progress};
use crate::{Options, Problem, Request};

/// A zip archive lists its members in about this many last bytes.
const ZIP_LIST_BYTES: u64 = 1 << 16;

/// A format, and the Python that converts the file `sys.argv[1]` to `output`.
struct Conversion {
    format: &'static str,
    packages: &'static str,
    code: &'static str,
    output: &'static str,
    /// What to know about the outcome.
    note: &'static str,
}

const ARRAYS: &str = "Each array as long as the longest becomes a signal";

const MDF: Conversion = Conversion {
    format: "an ASAM MDF file",
    packages: "asammdf pyarrow",
    code: "import asammdf; asammdf.MDF(sys.argv[1]).to_dataframe(use_interpolation=False)\
        .rename_axis('time').reset_index().to_parquet('log.parquet')",
    output: "log.parquet",
    note: "Each channel becomes a signal. asammdf leaves out its NaNs, and all but the first of its samples \
        at one instant",
};

const BLF: Conversion = Conversion {
    format: "a Vector BLF log of a CAN bus",
    packages: "python-can cantools",
    code: "import can, cantools, json; \
        known = {m.frame_id: m for m in cantools.database.load_file('bus.dbc').messages}; \
        open('log.jsonl', 'w').writelines(json.dumps(dict(time=f.timestamp, topic=m.name, \
        payload=m.decode(f.data, False))) + chr(10) for f in can.BLFReader(sys.argv[1]) \
        if f.data and not f.is_error_frame and (m := known.get(f.arbitration_id)))",
    output: "log.jsonl",
    note: "Put the name of the bus's DBC file for bus.dbc. Its signals become `Message.Signal`",
};

const MAT: Conversion = Conversion {
    format: "a MATLAB MAT file",
    packages: "scipy pandas",
    code: "import scipy.io, pandas; \
        d = {k: v.ravel() for k, v in scipy.io.loadmat(sys.argv[1]).items() if k[0] != '_' and v.size in v.shape}; \
        n = max(map(len, d.values())); \
        pandas.DataFrame({k: v for k, v in d.items() if len(v) == n}).to_csv('log.csv', index=False, na_rep='NaN')",
    output: "log.csv",
    note: ARRAYS,
};

const HDF5: Conversion = Conversion {
    format: "an HDF5 file",
    packages: "h5py pandas",
    code: "import h5py, pandas; f = h5py.File(sys.argv[1]); names = []; f.visit(names.append); \
        d = {k.replace('/', '.'): f[k][()].ravel() for k in names \
        if isinstance(f[k], h5py.Dataset) and f[k].size in f[k].shape}; \
        n = max(map(len, d.values())); \
        pandas.DataFrame({k: v for k, v in d.items() if len(v) == n}).to_csv('log.csv', index=False, na_rep='NaN')",
    output: "log.csv",
    note: ARRAYS,
};

const MAT_7_3: Conversion = Conversion { format: "a MATLAB MAT file of version 7.3 (HDF5)", ..HDF5 };

const XLSX: Conversion = Conversion {
    format: "an Excel workbook (xlsx)",
    packages: "pandas openpyxl",
    code: "import pandas; \
        pandas.read_excel(sys.argv[1], sheet_name=0, keep_default_na=False).to_csv('log.csv', index=False)",
    output: "log.csv",
    note: "That takes the first sheet. Saving a sheet as CSV in Excel does the same",
};

/// What to do with a file.
enum Remedy {
    Convert(&'static Conversion),
    Other(&'static str),
}

fn remedy(start: &[u8], file: &Handle) -> Option<Remedy> {
    let begins = |magic: &[u8]| start.starts_with(magic);
    let is_mat = begins(b"MATLAB ") && matches!(start.get(126..128), Some(b"IM" | b"MI"));
    let is_workbook = || {
        let length = file.size.min(ZIP_LIST_BYTES);
        let list = file.at(file.size - length).bytes(length as usize).unwrap_or_default();
        memchr::memmem::find(&list, b"xl/workbook.xml").is_some()
    };
    Some(match start {
        _ if (begins(b"MDF     ") || begins(b"UnFinMF ")) && start.contains(&0) => Remedy::Convert(&MDF),
        [b'L', b'O', b'G', b'G', _, _, 0, 0, ..] => Remedy::Convert(&BLF),
        _ if is_mat => Remedy::Convert(if begins(b"MATLAB 7.3") { &MAT_7_3 } else { &MAT }),
        _ if begins(b"\x89HDF\r\n\x1a\n") => Remedy::Convert(&HDF5),
        _ if begins(b"PK\x03\x04") && is_workbook() => Remedy::Convert(&XLSX),
        _ if begins(b"ULogEnc") => Remedy::Other(
            "is an encrypted ULog; decrypt it with PX4's log decryption tool and the vehicle's key",
        ),
        _ if begins(b"FMT, 128, 89, FMT,") => {
            Remedy::Other("is an ArduPilot DataFlash log as text; name the .BIN file that it was made from")
        }
        _ => return None,
    })
}

pub(super) struct Foreign;

impl Format for Foreign {
    fn is_in_file(&self, start: &[u8], file: &Handle) -> bool {
        remedy(start, file).is_some()
    }

    fn open(&self, log: &Location, _: &Options, _: &Request, _: &Progress) -> Result<Events> {
        let file = log.open()?;
        let start = file.at(0).bytes(file.size.min(super::START_BYTES) as usize)?;
        // A path that a shell could read as anything else stays out of the command.
        let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
        let path = log.path.to_str().filter(|path| is_plain(path) && *path != "-").unwrap_or("FILE");
        let message = match remedy(&start, &file) {
            Some(Remedy::Convert(Conversion { format, packages, code, output, note })) => format!(
                "is {format}, which cannot be checked as it is; convert it to {output}:\n  \
                 pip install {packages}\n  python -c \"import sys; {code}\" {path}\n{note}."
            ),
            Some(Remedy::Other(remedy)) => remedy.to_owned(),
            None => "changed while it was being read; try again".to_owned(),
        };
        Err(Problem::Unsupported(message).into())
    }
}
