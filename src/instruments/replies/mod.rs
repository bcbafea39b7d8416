//! Reads choices and scores out of replies as models really write them. What is unclear stays unread.
