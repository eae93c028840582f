"""The hinge-loss linear programme, solved for one dimension after another."""
