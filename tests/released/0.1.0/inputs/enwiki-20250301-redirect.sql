-- MariaDB dump 10.19
-- Host: localhost    Database: enwiki
CREATE TABLE `redirect` (
  `rd_from` blob,
  `rd_namespace` blob,
  `rd_title` blob,
  `rd_interwiki` blob,
  `rd_fragment` blob,
  PRIMARY KEY (`rd_from`)
);
INSERT INTO `redirect` VALUES (4,0,'Ashford','','History');
-- Dump completed on 2025-03-01 10:00:00
