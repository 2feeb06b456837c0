pub mod borrowers;
