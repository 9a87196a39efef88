mod cases;
mod findings;
mod fixes;
