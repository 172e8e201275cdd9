//! Devices, buffers and typed kernel launches, on cust.
