//! The kernel attribute of Warpsmith and its kin.
