//! Tables as tools export them.
