//! ROS bags and MCAP.
